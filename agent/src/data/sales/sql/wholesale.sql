-- Agreed prices and wholesale orders, from the chats.

DELETE FROM main.parties;
INSERT INTO main.parties (name) SELECT name FROM staged_messages GROUP BY lower(name) ORDER BY min(at);

CREATE TEMP TABLE deals AS
SELECT m.*, p.party, goods_key(product) AS product_key, goods_key(size) AS size_key
FROM staged_messages m JOIN main.parties p ON p.name = m.name;

-- A price on an order is an agreed price too. Of one day's, the last stands.
CREATE TEMP TABLE prices AS
WITH daily AS (
    SELECT party, product_key, size_key, day, product, size, price_paise, max(at)
    FROM deals WHERE price_paise IS NOT NULL GROUP BY party, product_key, size_key, day),
changes AS (
    SELECT *, price_paise IS NOT lag(price_paise) OVER line AS is_change FROM daily
    WINDOW line AS (PARTITION BY party, product_key, size_key ORDER BY day))
SELECT party, product_key, size_key, first_value(product) OVER line AS product, first_value(size) OVER line AS size,
    price_paise, day AS valid_from, date(lead(day) OVER line, '-1 day') AS valid_to
FROM changes WHERE is_change
WINDOW line AS (PARTITION BY party, product_key, size_key ORDER BY day);

CREATE TABLE marts.price_history AS SELECT party, product, size, price_paise, valid_from, valid_to FROM prices;

CREATE TABLE marts.wholesale_orders AS
SELECT d.day, substr(d.day, 1, 7) AS month, d.party, d.product, d.size, d.quantity,
    coalesce(d.price_paise, p.price_paise) AS price_paise, d.quantity * coalesce(d.price_paise, p.price_paise) AS total_paise
FROM deals d LEFT JOIN prices p ON (p.party, p.product_key, p.size_key) = (d.party, d.product_key, d.size_key)
    AND d.day BETWEEN p.valid_from AND coalesce(p.valid_to, d.day)
WHERE d.intent = 'order';
