CREATE DATABASE shop CHARACTER SET utf8mb4;
USE shop;
CREATE TABLE t (id int PRIMARY KEY, v varchar(9));
INSERT INTO t VALUES (1, '一'), (2, NULL);
ALTER TABLE t ADD n decimal(12, 2) FIRST;
UPDATE t SET n = -1234567890.5 WHERE id = 1;
RENAME TABLE t TO u;
XA START 'x';
DELETE FROM u WHERE id = 2;
XA END 'x';
XA PREPARE 'x';
XA COMMIT 'x';
CREATE TABLE kinds (a bigint unsigned, b float, c double, d bit(10), e year, f date, g time(3),
  h datetime(6), i timestamp(1) NULL, j char(100), k text CHARACTER SET gbk, l enum('x', 'y'),
  m set('p', 'q', 'r'), n binary(2), o json);
SET time_zone = '+08:00';
INSERT INTO kinds VALUES (18446744073709551615, 0.1, -2.5, 5, 2024, '2024-02-29', '-838:59:58.999',
  '9999-12-31 23:59:59.999999', '2024-03-01 08:00:00.5', 'c', '中', 'y', 'p,r', 'ab',
  '{"a": [1, 70000, 0.5, true, null], "bb": {"c": "d"}}');
TRUNCATE u;
