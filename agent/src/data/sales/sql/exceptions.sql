-- What the systems disagree on, each with a reason and a next step.

CREATE TEMP VIEW came_back AS
SELECT o.*, sh.last_day, coalesce(p.is_prepaid, o.channel = 'prepaid' AND o.financial_status IN ('paid', 'partially_refunded')) AS was_paid
FROM shipped sh JOIN marts.orders o USING (order_id) LEFT JOIN paid p USING (order_id)
WHERE sh.status = 'returned' AND o.refunded_paise < o.total_paise AND o.financial_status != 'refunded';

CREATE TABLE marts.exceptions AS
SELECT order_id, 'returned_shown_fulfilled' AS kind, last_day AS day, total_paise AS amount_paise,
    'The courier sent it back, and Shopify still shows it as fulfilled.' AS reason,
    'Check that the parcel is with you, then cancel the order or ship it again.' AS next_step
FROM came_back WHERE fulfillment_status = 'fulfilled' AND status != 'cancelled'

UNION ALL
SELECT order_id, 'prepaid_not_refunded', last_day, total_paise - refunded_paise,
    'It was paid for in advance and came back, and has not been refunded in full.',
    'Refund the customer, unless it is being shipped again.'
FROM came_back WHERE was_paid

-- Counted to the courier's newest date and not to today, or an old export would make everything overdue.
UNION ALL
SELECT order_id, 'cod_not_remitted', max(coalesce(closed_day, day)), sum(cod_paise - remitted_paise),
    'The courier collected the cash, and has not passed it all on.',
    'Ask the courier for the remittance, quoting AWB ' || coalesce(group_concat(awb, ' '), 'unknown') || '.'
FROM parcels
WHERE status = 'delivered' AND remitted_paise < cod_paise AND coalesce(closed_day, day) <
    (SELECT date(max(latest), '-' || remit_days || ' days') FROM imports, settings WHERE source = 'nimbuspost')
GROUP BY order_id

UNION ALL
SELECT order_id, 'no_shopify_order', coalesce(sh.day, p.day), coalesce(p.amount_paise, nullif(sh.cod_paise, 0)),
    'It was ' || iif(sh.order_id IS NULL, 'paid for', iif(p.is_prepaid, 'paid for and shipped', 'shipped')) || ', and no Shopify export has it.',
    'Import a Shopify export that covers its date; if it is not there either, record the sale.'
FROM marts.order_identity i LEFT JOIN paid p USING (order_id) LEFT JOIN shipped sh USING (order_id)
WHERE i.shopify_name IS NULL AND (sh.order_id IS NOT NULL OR p.is_prepaid)

UNION ALL
SELECT order_id, 'reshipped', last_day, coalesce(o.total_paise, nullif(sh.cod_paise, 0)),
    'It was shipped ' || sh.shipments || ' times.',
    'Check that the earlier parcel came back, and what the extra freight cost.'
FROM shipped sh LEFT JOIN marts.orders o USING (order_id) WHERE sh.shipments > 1;
