-- SPDX-License-Identifier: GPL-2.0-or-later
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer, item, price);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
INSERT INTO orders
    SELECT i, i * 7919 % 3001, printf('item-%d', i * 104729 % 9973), i * 31 % 997
    FROM n;
CREATE INDEX by_customer ON orders(customer);
SELECT item, sum(price) AS total FROM orders
    GROUP BY item ORDER BY total DESC LIMIT 3;
SELECT count(*) FROM orders a JOIN orders b ON a.customer = b.customer
    WHERE a.id < 12000 AND b.price > a.price;
