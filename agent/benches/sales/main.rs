//! Imports generated shops, and checks each against what was planted. The figures are simulated.
//!
//! Usage: `cargo bench --bench sales [-- ORDERS...]`. Peak memory is read on Linux only.

mod shop;

use std::time::Instant;

use munshi_agent::internal::sales::{Marts, Warehouse};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sizes: Vec<usize> = std::env::args().filter_map(|arg| arg.parse().ok()).collect();
    for orders in if sizes.is_empty() { vec![2000, 20_000, 200_000] } else { sizes } {
        let home = tempfile::tempdir()?;
        let shop = shop::generate(home.path(), orders, 1)?;
        let (warehouse, started) =
            (Warehouse::open(home.path(), Default::default(), jiff::civil::Date::ZERO)?, Instant::now());
        warehouse.import(&shop.files)?;
        let whole = started.elapsed();
        warehouse.rebuild()?;
        let again = started.elapsed() - whole;

        let marts = Marts::open(home.path())?.ok_or("no marts")?;
        let revenue: i128 = marts.revenue([None, None], None)?.iter().map(|row| row.revenue.paise()).sum();
        let found: std::collections::BTreeSet<_> =
            marts.exceptions(None, None)?.into_iter().map(|it| (it.order, it.kind)).collect();
        let is_exact = revenue == shop.revenue_paise.into() && found == shop.exceptions;
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("not known").trim();
        println!(
            "{orders} orders: files to marts {whole:.2?}, rebuild {again:.2?}, peak {peak}; {} exceptions; exact: {is_exact}",
            found.len()
        );
    }
    Ok(())
}
