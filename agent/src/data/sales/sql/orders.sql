-- Orders, from the three systems that share no id. Nothing in `marts` may hold a name, an email or a phone.

CREATE TEMP TABLE shopify AS SELECT * FROM staged_orders;
CREATE INDEX temp.shopify_ids ON shopify (order_id);
CREATE TEMP TABLE payments AS SELECT * FROM staged_payments;
CREATE TEMP TABLE parcels AS SELECT * FROM staged_shipments;

CREATE TEMP TABLE paid AS
SELECT order_id, min(day) AS day, max(status = 'paid' AND NOT is_cod) AS is_prepaid, max(is_cod) AS is_cod,
    max(amount_paise) AS amount_paise, max(return_risk) AS return_risk, max(payment_id) AS payment_id
FROM payments GROUP BY order_id;
CREATE INDEX temp.paid_ids ON paid (order_id);

-- A parcel that arrived, or may yet, outranks one that came back.
CREATE TEMP TABLE shipped AS
SELECT order_id, count(*) AS shipments, min(day) AS day, max(coalesce(closed_day, day)) AS last_day,
    max(cod_paise) AS cod_paise, group_concat(awb, ' ' ORDER BY day, awb) AS awbs,
    CASE WHEN max(status = 'delivered') THEN 'delivered' WHEN max(status = 'in_transit') THEN 'in_transit'
        WHEN max(status = 'returned') THEN 'returned' ELSE 'lost' END AS status
FROM parcels WHERE status NOT IN ('cancelled', 'not_shipped') GROUP BY order_id;
CREATE INDEX temp.shipped_ids ON shipped (order_id);

CREATE TABLE marts.shipments AS
SELECT order_id, awb, courier, status, day, closed_day, cod_paise, remitted_paise FROM parcels;

CREATE TABLE marts.order_items AS SELECT * FROM staged_items;

CREATE TABLE marts.order_identity AS
SELECT order_id, shopify_name, payment_id, awbs
FROM (SELECT order_id FROM shopify UNION SELECT order_id FROM paid UNION SELECT order_id FROM parcels)
LEFT JOIN shopify USING (order_id) LEFT JOIN paid USING (order_id) LEFT JOIN shipped USING (order_id);

-- A customer's number follows from when they first ordered, so it tells nothing of who they are.
CREATE TEMP TABLE customers AS
SELECT coalesce(phone, email, lower(name), order_id) AS who, row_number() OVER (ORDER BY min(day || order_id)) AS customer
FROM shopify GROUP BY 1;
CREATE INDEX temp.customer_ids ON customers (who);

CREATE TABLE marts.orders AS
SELECT order_id, day, substr(day, 1, 7) AS month, channel, status, total_paise, tax_paise, refunded_paise,
    iif(status IN ('cancelled', 'returned'), 0, total_paise - refunded_paise) AS revenue_paise,
    state, city, customer, shipments, return_risk, financial_status, fulfillment_status,
    '[masked]' AS customer_name, '[masked]' AS customer_email, '[masked]' AS customer_phone
FROM (
    SELECT s.*, c.customer, coalesce(sh.shipments, 0) AS shipments, p.return_risk,
        CASE WHEN p.is_prepaid THEN 'prepaid' WHEN p.is_cod OR s.is_cod THEN 'cod' ELSE 'prepaid' END AS channel,
        CASE WHEN s.is_cancelled OR s.financial_status = 'voided' THEN 'cancelled'
            WHEN sh.status IS NOT NULL THEN sh.status
            WHEN s.financial_status = 'expired' AND s.fulfillment_status = 'unfulfilled' THEN 'cancelled'
            WHEN s.fulfillment_status = 'restocked' THEN 'returned'
            WHEN s.fulfillment_status IN ('fulfilled', 'partial', 'partially_fulfilled') THEN 'shipped'
            ELSE 'not_shipped' END AS status
    FROM shopify s JOIN customers c ON c.who = coalesce(s.phone, s.email, lower(s.name), s.order_id)
    LEFT JOIN paid p USING (order_id) LEFT JOIN shipped sh USING (order_id));

CREATE INDEX marts.order_ids ON orders (order_id);
CREATE INDEX marts.item_orders ON order_items (order_id);
CREATE INDEX marts.shipment_orders ON shipments (order_id);

DELETE FROM main.contacts;
INSERT OR REPLACE INTO main.contacts
SELECT order_id, name || iif(lower(billing_name) != lower(name), ' (billed to ' || billing_name || ')', ''), email, phone FROM shopify;
