-- One view for each source, with ids, dates, amounts and statuses made uniform.
-- Munshi supplies order_key(), day(), paise(), phone(), channel(), title() and goods_key(), and the
-- tables settings, own_statuses and rulings.

CREATE TEMP VIEW raw AS
SELECT r.*, i.name || ', row ' || r.line AS place, i.month_first, i.latest
FROM raw_rows r JOIN imports i ON i.id = r.import;

CREATE TEMP TABLE methods AS
SELECT method, coalesce(own.meaning, channel(method)) AS channel
FROM (SELECT DISTINCT row ->> 'method' AS method FROM raw_rows WHERE source IN ('shopify', 'gokwik'))
LEFT JOIN own_statuses own ON own.word = replace(replace(lower(method), '_', ' '), '-', ' ');

CREATE TEMP VIEW staged_orders AS
SELECT key AS order_id, place,
    row ->> 'order' AS shopify_name,
    day(row ->> 'date', month_first) AS day,
    paise(row ->> 'amount') AS total_paise,
    coalesce(paise(row ->> 'tax'), 0) AS tax_paise,
    coalesce(paise(row ->> 'refunded'), iif(lower(row ->> 'financial_status') = 'refunded', paise(row ->> 'amount'), 0)) AS refunded_paise,
    row ->> 'cancelled' IS NOT NULL AS is_cancelled,
    replace(lower(row ->> 'financial_status'), ' ', '_') AS financial_status,
    replace(lower(coalesce(row ->> 'fulfillment_status', 'unfulfilled')), ' ', '_') AS fulfillment_status,
    (SELECT channel = 'cod' FROM methods WHERE method = row ->> 'method') IS TRUE AS is_cod,
    coalesce(row ->> 'shipping_name', row ->> 'billing_name') AS name,
    row ->> 'billing_name' AS billing_name,
    lower(row ->> 'email') AS email,
    coalesce(phone(row ->> 'shipping_phone'), phone(row ->> 'billing_phone'), phone(row ->> 'phone')) AS phone,
    title(row ->> 'city') AS city,
    coalesce(title(row ->> 'state'), upper(row ->> 'state_code')) AS state
FROM raw WHERE source = 'shopify' AND paise IS NOT NULL;

CREATE TEMP VIEW staged_items AS
SELECT key AS order_id, row ->> 'product' AS product, row ->> 'sku' AS sku,
    CAST(row ->> 'quantity' AS INTEGER) AS quantity, paise(row ->> 'price') AS price_paise
FROM raw_rows WHERE source = 'shopify' AND row ->> 'product' IS NOT NULL;

CREATE TEMP VIEW worded AS
SELECT *, replace(replace(lower(row ->> 'status'), '_', ' '), '-', ' ') AS word
FROM raw WHERE source IN ('gokwik', 'nimbuspost');

-- An unknown status is left as it is, for a test to catch.
CREATE TEMP VIEW staged_payments AS
SELECT key AS order_id, place,
    day(row ->> 'date', month_first) AS day,
    paise(row ->> 'amount') AS amount_paise,
    (SELECT channel = 'cod' FROM methods WHERE method = row ->> 'method') IS TRUE AS is_cod,
    lower(row ->> 'risk') AS return_risk,
    row ->> 'id' AS payment_id,
    coalesce(own.meaning, CASE
        WHEN word IN ('success', 'successful', 'paid', 'captured', 'completed', 'confirmed', 'refunded', 'partially refunded') THEN 'paid'
        WHEN word IS NULL OR word IN ('pending', 'unpaid', 'failed', 'failure', 'cancelled', 'canceled', 'initiated', 'abandoned', 'expired') THEN 'unpaid'
        ELSE word END) AS status
FROM worded LEFT JOIN own_statuses own USING (word) WHERE source = 'gokwik';

CREATE TEMP VIEW staged_shipments AS
SELECT order_key(row ->> 'order') AS order_id, place,
    row ->> 'awb' AS awb,
    title(row ->> 'courier') AS courier,
    day(row ->> 'date', month_first) AS day,
    day(row ->> 'closed', month_first) AS closed_day,
    coalesce(paise(row ->> 'cod'), 0) AS cod_paise,
    coalesce(paise(row ->> 'remitted'), 0) AS remitted_paise,
    coalesce(own.meaning, CASE
        WHEN word LIKE 'rto%' OR word IN ('returned', 'return to origin', 'returned to origin') THEN 'returned'
        WHEN word = 'delivered' THEN 'delivered'
        WHEN word IN ('in transit', 'shipped', 'picked', 'picked up', 'out for delivery', 'exception', 'ndr', 'undelivered') THEN 'in_transit'
        WHEN word IN ('new', 'booked', 'manifested', 'pending', 'pending pickup', 'pickup pending', 'not shipped') THEN 'not_shipped'
        WHEN word IN ('cancelled', 'canceled') THEN 'cancelled'
        WHEN word IN ('lost', 'damaged') THEN 'lost'
        ELSE coalesce(word, '') END) AS status
FROM worded LEFT JOIN own_statuses own USING (word) WHERE source = 'nimbuspost';

-- The owner's reading of a message beats the model's.
CREATE TEMP VIEW staged_messages AS
SELECT at, substr(at, 1, 10) AS day, party AS name,
    read ->> 'intent' AS intent,
    lower(read ->> 'product') AS product,
    lower(read ->> 'size') AS size,
    CAST(read ->> 'quantity' AS INTEGER) AS quantity,
    paise(read ->> 'price') AS price_paise
FROM (SELECT m.*, coalesce(r.reading, iif(m.problem IS NULL, m.reading, NULL)) AS read
    FROM messages m LEFT JOIN rulings r USING (id))
WHERE intent IN ('order', 'price');
