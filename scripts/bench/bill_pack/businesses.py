"""Made-up businesses and their GSTINs (the 15-character numbers under which they pay GST)."""

from dataclasses import dataclass
from random import Random
from string import ascii_uppercase, digits

GSTIN_ALPHABET = digits + ascii_uppercase
# City, the start of its PIN codes, state, and the state's code, with which a GSTIN begins.
HOME_TOWNS = [
    ("Jaipur", "3020", "Rajasthan", "08"),
    ("Jodhpur", "3420", "Rajasthan", "08"),
    ("Udaipur", "3130", "Rajasthan", "08"),
    ("Ajmer", "3050", "Rajasthan", "08"),
]
FAR_TOWNS = [
    ("Moradabad", "2440", "Uttar Pradesh", "09"),
    ("Surat", "3950", "Gujarat", "24"),
    ("New Delhi", "1100", "Delhi", "07"),
    ("Panipat", "1321", "Haryana", "06"),
    ("Mumbai", "4000", "Maharashtra", "27"),
    ("Bengaluru", "5600", "Karnataka", "29"),
]
STREETS = ["Industrial Area Phase II", "Station Road", "Gandhi Market", "Old Mandi Road", "Nehru Bazar", "Shilp Colony"]
FIRST_NAMES = [
    "Shree Ambarlok",
    "Neelkamalam",
    "Rangvela",
    "Om Tarasetu",
    "Marudeep",
    "Kesarvan",
    "Suryamukh",
    "Jai Girivar",
    "Hastrekha",
    "New Chandanvel",
    "Tribhuvati",
    "Morpankhi",
    "R.K. Dhanvel",
    "Swarnadhar",
    "Megharaag",
    "Panchvarna",
    "Maa Jwalika",
    "Gulmohri",
    "S. P. Vanshidhar",
    "Amritvel",
    "Rajhansika",
]


@dataclass(frozen=True)
class Party:
    name: str
    street: str
    city: str
    pin: str
    state: str
    state_code: str
    gstin: str | None
    phone: str

    @property
    def address(self) -> list[str]:
        return [self.street, f"{self.city} - {self.pin}, {self.state}"]

    @property
    def pan(self) -> str:
        """The income tax number, which is the middle of a GSTIN."""
        return (self.gstin or "")[2:12]


def with_check_character(first_14: str) -> str:
    products = [GSTIN_ALPHABET.index(character) * (1 + place % 2) for place, character in enumerate(first_14)]
    return first_14 + GSTIN_ALPHABET[-sum(product // 36 + product % 36 for product in products) % 36]


BUYER = Party(
    "Kalakriti Handicrafts",
    "14, Shilpgram Marg, Amer Road",
    "Jaipur",
    "302002",
    "Rajasthan",
    "08",
    with_check_character("08AAKFK4821M1Z"),
    "0141-2000418",
)


def make_party(chance: Random, name: str, local: bool) -> Party:
    city, pin, state, code = chance.choice(HOME_TOWNS if local else FAR_TOWNS)
    # The fourth letter of a PAN says company, firm or person.
    holder = "C" if "Ltd" in name or "Limited" in name else chance.choice("FP")
    pan = f"A{''.join(chance.choices(ascii_uppercase, k=2))}{holder}{name[0]}{chance.randint(1000, 9999)}"
    gstin = with_check_character(f"{code}{pan}{chance.choice(ascii_uppercase)}{chance.choice('1112')}Z")
    street = f"{chance.choice(['Plot No. ', 'Shop ', 'G-', ''])}{chance.randint(2, 240)}, {chance.choice(STREETS)}"
    phone = f"9{chance.randint(1000, 9999)} {chance.randint(10000, 99999)}"
    return Party(name, street, city, f"{pin}{chance.randint(1, 20):02}", state, code, gstin, phone)
