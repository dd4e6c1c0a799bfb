-- SPDX-License-Identifier: GPL-2.0-or-later
local function grow(depth)
    if depth == 0 then return {} end
    return {grow(depth - 1), grow(depth - 1)}
end

local function size(tree)
    return tree[1] and 1 + size(tree[1]) + size(tree[2]) or 1
end

local total, names = 0, {}
for round = 1, 40 do
    total = total + size(grow(12))
end
for i = 1, 40000 do
    names[i] = string.format("%05d", i * 7919 % 40009)
end
table.sort(names, function(a, b) return a:byte(5) < b:byte(5) end)
print(total, #table.concat(names))
