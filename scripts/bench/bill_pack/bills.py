"""A document and its arithmetic, apart from how it looks."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from hashlib import sha256

from businesses import Party

ZERO = Decimal(0)


def to_paise(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


@dataclass(frozen=True)
class Line:
    description: str
    hsn: str
    unit: str
    quantity: Decimal
    price: Decimal
    rate: int
    discount_percent: int = 0

    @property
    def gross(self) -> Decimal:
        return to_paise(self.quantity * self.price)

    @property
    def amount(self) -> Decimal:
        return to_paise(self.gross * (100 - self.discount_percent) / 100)


@dataclass(frozen=True)
class Reference:
    """Another document that this one cites."""

    number: str
    day: date


@dataclass
class Bill:
    kind: str
    supplier: Party
    buyer: Party
    number: str | None
    day: date
    lines: list[Line]
    # IGST between states, CGST and SGST at half the rate each within one, and none on a bill of supply.
    heads: tuple[str, ...]
    transporter: Party
    eway_number: str
    bank_account: str
    priced: bool = True
    rounded: bool = False
    discount: Decimal = ZERO
    freight: Decimal = ZERO
    order: Reference | None = None
    original: Reference | None = None
    fault: str | None = None
    # How far a planted fault moves each figure from the truth.
    rate_error: int = 0
    total_error: int = 0
    words_error: int = 0

    @property
    def irn(self) -> str:
        """The hash that the government's portal gives an e-invoice."""
        year = self.day.year - (self.day.month < 4)
        code = {"credit_note": "CRN", "debit_note": "DBN"}.get(self.kind, "INV")
        return sha256(f"{self.supplier.gstin}{year}-{(year + 1) % 100:02}{code}{self.number}".encode()).hexdigest()

    def tax_on(self, value: Decimal, rate: int) -> Decimal:
        """The tax under each one of the heads."""
        return to_paise(value * (rate + self.rate_error) / 100 / len(self.heads)) if self.heads else ZERO

    def head_rate(self, rate: int) -> str:
        return f"{rate / max(len(self.heads), 1):g}"

    def with_tax(self, line: Line) -> Decimal:
        return line.amount + self.tax_on(line.amount, line.rate) * len(self.heads)

    def groups(self, by_hsn: bool = False) -> list[tuple[str, int, Decimal, Decimal]]:
        """HSN (or nothing), rate, taxable value and the tax under each head, as a tax summary lists them."""
        found: dict[tuple[str, int], tuple[Decimal, Decimal]] = {}
        for line in self.lines:
            # Only bills with one rate have freight or a discount at the foot, so both can be shared out by value.
            value = line.amount + to_paise((self.freight - self.discount) * line.amount / self.subtotal)
            if line is self.lines[-1]:
                value = self.taxable - sum(value for value, _ in found.values())
            key = (line.hsn if by_hsn else "", line.rate)
            value_so_far, tax_so_far = found.get(key, (ZERO, ZERO))
            found[key] = (value_so_far + value, tax_so_far + self.tax_on(value, line.rate))
        return [(hsn, rate, value, tax) for (hsn, rate), (value, tax) in sorted(found.items())]

    @property
    def subtotal(self) -> Decimal:
        return sum((line.amount for line in self.lines), ZERO)

    @property
    def taxable(self) -> Decimal:
        return self.subtotal - self.discount + self.freight

    @property
    def tax_per_head(self) -> Decimal:
        return sum((tax for *_, tax in self.groups()), ZERO)

    @property
    def tax(self) -> Decimal:
        return self.tax_per_head * len(self.heads)

    @property
    def round_off(self) -> Decimal:
        exact = self.taxable + self.tax
        return exact.quantize(Decimal(1), ROUND_HALF_UP) - exact if self.rounded else ZERO

    @property
    def total(self) -> Decimal:
        return self.taxable + self.tax + self.round_off + self.total_error

    @property
    def due(self) -> date | None:
        return self.day + timedelta(days=15) if self.kind == "tax_invoice" else None
