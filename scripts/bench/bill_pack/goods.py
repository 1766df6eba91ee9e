"""What the suppliers sell, by trade."""

from typing import NamedTuple


class Item(NamedTuple):
    name: str
    hsn: str  # The tax code of the goods or service.
    unit: str
    usual_price: int
    rate: int


class Trade(NamedTuple):
    name_endings: list[str]
    variants: list[str]
    items: list[Item]


METAL = Trade(
    ["Metal Works", "Brass Emporium", "Artware Pvt. Ltd.", "& Sons"],
    ["4 inch", "6 inch", "9 inch", "12 inch", "Antique", "Polished", "Set of 2", "No. 5"],
    [
        Item("Brass Ganesh Idol", "8306", "Pcs", 1450, 5),
        Item("Brass Bell", "83061000", "Pcs", 240, 5),
        Item("Copper Lota", "7418", "Pcs", 380, 5),
        Item("Iron Wall Hook", "8302", "Pcs", 65, 18),
        Item("Brass Door Handle", "83024110", "Pair", 520, 18),
        Item("Metal Photo Frame", "8306", "Pcs", 310, 5),
    ],
)
CLOTH = Trade(
    ["Textiles", "Fabrics LLP", "Handloom House", "Prints"],
    ["Indigo", "Red", "Mustard", "Natural", "60x60", "Design 214", "Green", "Bagru"],
    [
        Item("Cotton Cambric", "5208", "Mtr", 92, 5),
        Item("Chanderi Silk", "5007", "Mtr", 410, 5),
        Item("Cushion Cover", "6304", "Pcs", 135, 5),
        Item("Cotton Dori", "5607", "Kg", 260, 5),
        Item("Fabric Dye", "3204", "Kg", 640, 18),
        Item("Printing Binder", "3809", "Kg", 210, 18),
    ],
)
PACKING = Trade(
    ["Packaging", "Traders", "Enterprises", "Pack Industries"],
    ["Small", "Medium", "Large", "Heavy", "Brown", "White", "Grade A", "Export"],
    [
        Item("Corrugated Box 5 Ply", "48191010", "Nos", 38, 5),
        Item("Bubble Wrap Roll", "3920", "Roll", 880, 18),
        Item("BOPP Tape 48mm", "3919", "Nos", 42, 18),
        Item("Jute Bag", "6305", "Nos", 55, 5),
        Item("Stretch Film", "39201012", "Kg", 175, 18),
        Item("Printed Tags", "4821", "Pkt", 120, 18),
    ],
)
WOOD = Trade(
    ["Wood Crafts", "Arts & Crafts", "Exports Pvt Ltd", "Udyog"],
    ["Sheesham", "Mango", "Teak", "8x5", "10x12", "Carved", "Painted", "Plain"],
    [
        Item("Jewellery Box", "4420", "Pcs", 560, 5),
        Item("Wooden Elephant", "44201100", "Pcs", 890, 5),
        Item("Serving Tray", "4419", "Pcs", 340, 5),
        Item("Wall Shelf", "9403", "Pcs", 1250, 18),
        Item("Side Stool", "94036000", "Pcs", 1900, 18),
        Item("Mirror Frame", "4414", "Pcs", 720, 5),
    ],
)
SUPPLIES = Trade(
    ["Retail Private Limited", "Stores", "Agencies", "Trading Co."],
    ["Pack of 2", "Pack of 10", "Std", "Pro", "Blue", "Black", "Eco", "XL"],
    [
        Item("Acrylic Colour Set", "3213", "Nos", 340, 18),
        Item("Craft Glue 500g", "3506", "Nos", 185, 18),
        Item("Artist Brush", "9603", "Nos", 95, 18),
        Item("Sewing Thread", "5204", "Box", 220, 5),
        Item("Label Roll", "4821", "Nos", 270, 18),
        Item("Glass Beads", "7018", "Pkt", 150, 5),
    ],
)
TRANSPORT = Trade(
    ["Roadlines", "Cargo Movers", "Logistics Pvt. Ltd."],
    ["Jaipur to Mundra", "Jaipur to Delhi", "Jodhpur to Jaipur", "Jaipur to Mumbai"],
    [Item("Part load,", "996511", "Trip", 7400, 18), Item("Full truck,", "996511", "Trip", 24000, 18)],
)
