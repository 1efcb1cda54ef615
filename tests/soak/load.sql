-- For pgbench. Each account counts its own changes, and the sessions come and go.
\set account random(1, 10000)
\set session random(1, 2000)
BEGIN;
UPDATE accounts SET n = n + 1, note = md5(random()::text), at = now() WHERE id = :account;
DELETE FROM sessions WHERE id = :session;
INSERT INTO sessions SELECT :session, repeat('x', :account % 500) WHERE :account % 3 > 0;
COMMIT;
