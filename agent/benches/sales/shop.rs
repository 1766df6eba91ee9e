//! A seeded shop whose exceptions and revenue are known, as its three systems would export it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::ToSpan;
use munshi_agent::internal::sales::Source;

const SHOPIFY: &str = "Name,Email,Financial Status,Fulfillment Status,Currency,Taxes,Total,Created at,Lineitem quantity,Lineitem name,\
    Lineitem price,Shipping Name,Shipping Phone,Shipping City,Notes,Cancelled at,Payment Method,Refunded Amount";
/// To make a row as wide as a real one.
const OTHER_COLUMNS: usize = 60;

#[derive(Default)]
pub(crate) struct Shop {
    pub(crate) files: Vec<(Source, PathBuf)>,
    /// An order and a kind.
    pub(crate) exceptions: BTreeSet<(String, String)>,
    pub(crate) revenue_paise: i64,
}

pub(crate) fn generate(folder: &Path, orders: usize, seed: u64) -> Result<Shop, csv::Error> {
    let (mut shop, mut random) = (Shop::default(), fastrand::Rng::with_seed(seed));
    shop.files = Source::ALL[..3].iter().map(|source| (*source, folder.join(format!("{source}.csv")))).collect();
    let writer = |at: usize| csv::Writer::from_path(&shop.files[at].1);
    let (mut shopify, mut gokwik, mut courier) = (writer(0)?, writer(1)?, writer(2)?);
    shopify.write_record(
        SHOPIFY.split(',').map(str::to_owned).chain((0..OTHER_COLUMNS).map(|n| format!("Other column {n}"))),
    )?;
    gokwik.write_record(["Merchant Order ID", "Order Date", "Amount", "Payment Method", "Payment Status"])?;
    courier.write_record([
        "Order ID",
        "AWB",
        "Status",
        "Shipment Date",
        "Delivery Date",
        "COD Amount",
        "Remitted Amount",
    ])?;
    // It sets the export's newest date, long after every delivery.
    courier.write_record(["#1", "", "new", "31-12-2026", "", "", ""])?;
    let rupees = |paise: i64| format!("{}.{:02}", paise / 100, paise % 100);
    for n in 0..orders {
        let (id, day) = ((10_000 + n).to_string(), jiff::civil::date(2026, 1, 1) + ((n * 300 / orders) as i32).days());
        let (fate, is_cod, total) = (random.u8(0..40), random.bool(), random.i64(19_900..900_000));
        let mut plant = |kind: &str| shop.exceptions.insert((id.clone(), kind.into()));
        let (mut parcels, mut refund, mut remitted) = (vec!["Delivered"], 0, total);
        match fate {
            0 => (parcels, refund) = (Vec::new(), if is_cod { 0 } else { total }),
            1 | 2 => {
                parcels = vec![["RTO Delivered", "rto_in_transit"][n % 2]];
                plant("returned_shown_fulfilled");
                _ = !is_cod && plant("prepaid_not_refunded");
            }
            3 => (parcels, refund) = (vec!["RTO"], total),
            4 if is_cod => (remitted, _) = ([0, total - 1][n % 2], plant("cod_not_remitted")),
            5 => _ = plant("no_shopify_order"),
            6 => (parcels, _) = (vec!["rto", "DELIVERED"], plant("reshipped")),
            7 => refund = total / 3,
            8 => parcels = vec!["Cancelled", "In Transit"],
            _ => {}
        }
        shop.revenue_paise += if matches!(fate, 0..=3 | 5) { 0 } else { total - refund };

        let financial = match refund {
            0 if is_cod => "pending",
            0 => "Paid",
            _ if refund == total => "refunded",
            _ => "partially_refunded",
        };
        let (at, customer) = (format!("{day} 23:50:00 +0530"), n % 977);
        for item in (0..random.usize(1..3)).filter(|_| fate != 5) {
            let first = |text: &str| if item == 0 { text.to_owned() } else { String::new() };
            let row = [
                format!("#{id}"),
                format!("buyer{customer}@example.com"),
                first(financial),
                first(if fate == 0 { "unfulfilled" } else { "fulfilled" }),
                first("INR"),
                first(&rupees(total / 21)),
                first(&rupees(total)),
                at.clone(),
                "1".into(),
                format!("Brass diya, size {}", n % 7),
                rupees(total / 2),
                first(&format!("Quillon Stores {customer}")),
                first(&format!("+91 55000 {:05}", 10_000 + customer)),
                first(["pune", "PUNE", "Kochi"][n % 3]),
                first("Ring twice,\nand ask for \"Quillon\""),
                first(if fate == 0 { &at } else { "" }),
                first(if is_cod { "GoKwik Cash on Delivery" } else { "GoKwik UPI" }),
                first(&rupees(refund)),
            ];
            shopify.write_record(
                row.into_iter().chain((0..OTHER_COLUMNS).map(|n| first(["", "", "some value"][n % 3]))),
            )?;
        }
        let (method, status) = if is_cod { ("cod", "Pending") } else { ("UPI", "SUCCESS") };
        gokwik.write_record([&id, &day.strftime("%-m/%-d/%Y").to_string(), &rupees(total), method, status])?;
        for (copy, status) in parcels.iter().enumerate() {
            let [sent, closed] =
                [1, 5].map(|days| (day + (days + 6 * copy as i32).days()).strftime("%d-%m-%Y").to_string());
            let [cod, remitted] = [total, remitted].map(|paise| rupees(if is_cod { paise } else { 0 }));
            let name = format!("#{id}{}", ["-Copy", "-copy"][n % 2].repeat(copy));
            courier.write_record([&name, &format!("NP{id}{copy}"), *status, &sent, &closed, &cod, &remitted])?;
        }
    }
    Ok(shop)
}
