-- Revenue, the calendar, and how fresh each source is.

CREATE TABLE marts.revenue AS
SELECT month, channel, count(*) AS orders, sum(revenue_paise) AS revenue_paise
FROM marts.orders WHERE status NOT IN ('cancelled', 'returned') GROUP BY month, channel
UNION ALL
SELECT month, 'wholesale', count(*), sum(total_paise)
FROM marts.wholesale_orders WHERE total_paise IS NOT NULL GROUP BY month;

CREATE TABLE marts.calendar AS
WITH RECURSIVE span AS (
    SELECT min(day) AS first, max(day) AS last FROM (SELECT day FROM marts.orders UNION ALL SELECT day FROM marts.wholesale_orders)),
days (day) AS (
    SELECT first FROM span WHERE first IS NOT NULL
    UNION ALL SELECT date(day, '+1 day') FROM days, span WHERE day < last)
SELECT day, substr(day, 1, 7) AS month,
    '["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]' ->> CAST(strftime('%w', day) AS INTEGER) AS weekday,
    strftime('%Y', day, 'start of month', '-3 months') || '-' || substr(strftime('%Y', day, 'start of month', '+9 months'), 3) AS financial_year
FROM days;

CREATE TABLE marts.freshness AS
SELECT source, max(latest) AS latest_day, max(imported) AS imported,
    iif(source != 'whatsapp', 0, (SELECT count(*) FROM marts.wholesale_orders WHERE total_paise IS NULL)
        + (SELECT count(*) FROM messages WHERE (reading IS NULL OR problem IS NOT NULL) AND id NOT IN (SELECT id FROM rulings))) AS uncounted
FROM imports GROUP BY source;
