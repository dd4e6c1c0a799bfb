// SPDX-License-Identifier: GPL-2.0-or-later
//
// Zooming and searching in a flame graph. Names only ever become text.
"use strict";

const svg = document.documentElement;
const margin = Number(svg.dataset.margin);
const fullWidth = svg.viewBox.baseVal.width - 2 * margin;
const frames = Array.from(document.querySelectorAll("g"), group => ({
  group,
  name: group.dataset.name,
  start: Number(group.dataset.start),
  end: Number(group.dataset.start) + Number(group.dataset.cost),
  box: group.querySelector("rect"),
  label: group.querySelector("text"),
}));

function zoom(target) {
  const scale = fullWidth / (target.end - target.start);
  for (const frame of frames) {
    const start = Math.max(frame.start, target.start);
    const width = (Math.min(frame.end, target.end) - start) * scale;
    const x = margin + (start - target.start) * scale;
    const room = Math.floor((width - 6) / Number(svg.dataset.letter));
    frame.group.style.display = width > 0 ? "" : "none";
    frame.box.setAttribute("x", x);
    frame.box.setAttribute("width", Math.max(width, 0));
    frame.label.setAttribute("x", x + 3);
    frame.label.textContent = frame.name.length <= room ? frame.name
      : room > 2 ? frame.name.slice(0, room - 1) + "\u2026" : "";
  }
}

function search(text) {
  let covered = 0, reach = 0;
  for (const frame of [...frames].sort((a, b) => a.start - b.start)) {
    const matches = text && frame.name.includes(text);
    frame.box.style.fill = matches ? "#d7f" : "";
    if (matches && frame.end > reach) {
      covered += frame.end - Math.max(frame.start, reach);
      reach = frame.end;
    }
  }
  document.getElementById("found").textContent =
    text ? `Found: ${(100 * covered / frames[0].end).toFixed(2)}%` : "";
}

for (const frame of frames) {
  frame.group.addEventListener("click", () => zoom(frame));
}
window.addEventListener("keydown", event => {
  if (event.key === "/") {
    event.preventDefault();
    search(prompt("Part of a function's name"));
  }
});
