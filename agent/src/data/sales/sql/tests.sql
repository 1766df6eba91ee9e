-- Each row that this gives is a failure: the test, and what failed it.

-- Unique
SELECT 'an order appears twice', order_id FROM marts.orders GROUP BY order_id HAVING count(*) > 1
UNION ALL SELECT 'an identity appears twice', order_id FROM marts.order_identity GROUP BY order_id HAVING count(*) > 1
UNION ALL SELECT 'an exception appears twice', order_id || ' ' || kind FROM marts.exceptions GROUP BY order_id, kind HAVING count(*) > 1
UNION ALL SELECT 'one AWB is under two orders', awb FROM parcels WHERE awb IS NOT NULL GROUP BY awb HAVING count(DISTINCT order_id) > 1

-- Not null
UNION ALL SELECT 'an order has no date or no financial status', place FROM shopify WHERE day IS NULL OR financial_status IS NULL
UNION ALL SELECT 'an order has line items and no total; its first row is missing', min(place) FROM raw
    WHERE source = 'shopify' AND paise IS NULL AND key NOT IN (SELECT order_id FROM shopify) GROUP BY key
UNION ALL SELECT 'a delivered shipment has no date', place FROM parcels WHERE status = 'delivered' AND coalesce(closed_day, day) IS NULL
UNION ALL SELECT 'a wholesale order has no product or no quantity', day FROM marts.wholesale_orders WHERE product IS NULL OR quantity IS NULL

-- Accepted values
UNION ALL SELECT 'a financial status is not one of Shopify''s', quote(financial_status) || ' at ' || min(place) FROM shopify
    WHERE financial_status NOT IN ('paid', 'pending', 'authorized', 'partially_paid', 'refunded', 'partially_refunded', 'voided', 'expired', 'unpaid', 'due', 'overdue')
    GROUP BY financial_status
UNION ALL SELECT 'a payment''s status is not known; say what it means under [sales.statuses]', quote(status) || ' at ' || min(place) FROM payments
    WHERE status NOT IN ('paid', 'unpaid') GROUP BY status
UNION ALL SELECT 'a payment method may or may not be cash on delivery; call it cod or prepaid under [sales.statuses]', quote(method) FROM methods
    WHERE channel IS NULL OR channel NOT IN ('cod', 'prepaid')
UNION ALL SELECT 'a shipment''s status is not known; say what it means under [sales.statuses]', quote(status) || ' at ' || min(place) FROM parcels
    WHERE status NOT IN ('delivered', 'in_transit', 'returned', 'lost', 'cancelled', 'not_shipped') GROUP BY status
UNION ALL SELECT 'more was refunded than the order''s total', place FROM shopify WHERE refunded_paise > total_paise AND NOT is_cancelled
UNION ALL SELECT 'a parcel left over a week before it was ordered; check date_order under [sales.nimbuspost]', p.place
    FROM parcels p JOIN shopify s USING (order_id) WHERE p.day < date(s.day, '-7 days')
UNION ALL SELECT 'an amount is not whole paise', day FROM marts.wholesale_orders WHERE typeof(total_paise) = 'real'

-- Totals that tie to the source
UNION ALL SELECT 'the orders do not tie to the Shopify rows', 'their number or their total'
    WHERE (SELECT count(*), sum(total_paise) FROM marts.orders) IS NOT (SELECT count(paise), sum(paise) FROM raw_rows WHERE source = 'shopify')
UNION ALL SELECT 'the shipments do not tie to the courier''s rows', 'their number or their COD'
    WHERE (SELECT count(*), sum(cod_paise) FROM marts.shipments) IS NOT (SELECT count(*), sum(paise) FROM raw_rows WHERE source = 'nimbuspost')
UNION ALL SELECT 'the payments do not tie to the GoKwik rows', 'their number or their total'
    WHERE (SELECT count(*), sum(amount_paise) FROM payments) IS NOT (SELECT count(*), sum(paise) FROM raw_rows WHERE source = 'gokwik')
UNION ALL SELECT 'revenue does not tie to the orders', 'its total'
    WHERE (SELECT coalesce(sum(revenue_paise), 0) FROM marts.revenue)
        != (SELECT coalesce(sum(revenue_paise), 0) FROM marts.orders) + (SELECT coalesce(sum(total_paise), 0) FROM marts.wholesale_orders)
UNION ALL SELECT 'the wholesale orders do not tie to the messages', 'their number'
    WHERE (SELECT count(*) FROM marts.wholesale_orders) != (SELECT count(*) FROM deals WHERE intent = 'order')
LIMIT 20
