"""The ways in which Indian bills write amounts and dates."""

from datetime import date
from decimal import Decimal

from bills import Bill

UNITS = [
    "",
    "One",
    "Two",
    "Three",
    "Four",
    "Five",
    "Six",
    "Seven",
    "Eight",
    "Nine",
    "Ten",
    "Eleven",
    "Twelve",
    "Thirteen",
    "Fourteen",
    "Fifteen",
    "Sixteen",
    "Seventeen",
    "Eighteen",
    "Nineteen",
]
TENS = ["", "", "Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety"]
SCALES = [(10_000_000, "Crore"), (100_000, "Lakh"), (1000, "Thousand"), (100, "Hundred")]


def spell_money(amount: Decimal, style: str) -> str:
    """The styles are plain 572500.00, western 572,500.00, indian 5,72,500.00, equals 5,72,500=00, dash 5,72,500/-."""
    if style in ("plain", "western"):
        return f"{amount:.2f}" if style == "plain" else f"{amount:,.2f}"
    rupees, paise = f"{abs(amount):.2f}".split(".")
    rest, grouped = rupees[:-3], rupees[-3:]
    while rest:
        rest, grouped = rest[:-2], f"{rest[-2:]},{grouped}"
    ending = "/-" if style == "dash" and paise == "00" else ("=" if style == "equals" else ".") + paise
    return ("-" if amount < 0 else "") + grouped + ending


def spell_date(day: date, pattern: str) -> str:
    """A strftime pattern, in which {d}, {m} and {dth} stand for 5, 7 and 5th: strftime has no portable way."""
    suffix = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return day.strftime(pattern.format(d=day.day, m=day.month, dth=f"{day.day}{suffix}"))


def number_in_words(number: int) -> str:
    for size, name in SCALES:
        if number >= size:
            return f"{number_in_words(number // size)} {name} {number_in_words(number % size)}".strip()
    return UNITS[number] if number < 20 else f"{TENS[number // 10]} {UNITS[number % 10]}".strip()


def in_words(amount: Decimal, pattern: str, paise_pattern: str = " and {} Paise") -> str:
    rupees, paise = divmod(int(amount * 100), 100)
    ending = paise_pattern.format(number_in_words(paise)) if paise else ""
    return pattern.format((number_in_words(rupees) or "Zero") + ending)


def total_in_words(bill: Bill, pattern: str = "Rupees {} Only", paise_pattern: str = " and {} Paise") -> str:
    return in_words(bill.total + bill.words_error, pattern, paise_pattern)
