//! Suppliers' records and quotes, as she reads them.

use munshi_agent::internal::desk::BargainView;
use munshi_agent::internal::gst::short_date;
use munshi_agent::internal::suppliers::SupplierRecord;

use crate::report::Page;

pub(crate) fn supplier_records(records: &[SupplierRecord]) -> Page {
    let mut page = Page::default();
    let row = |it: &SupplierRecord| {
        let late = match it.late {
            0 => format!("None of {}", it.bills),
            late => format!("{late} of {}, by up to {} mo.", it.bills, it.most_months_late),
        };
        [it.name.clone(), late, it.delayed.rupees(), it.cost.rupees(), it.at_risk.rupees()]
    };
    page.table(["Supplier", "Bills filed late", "Credit delayed", "Cost", "At risk"], records.iter().map(row));
    page.text("The cost is interest at 18% a year on the credit that was delayed.");
    page
}

pub(crate) fn quotes(bargain: &BargainView) -> Page {
    let quoted = bargain.quotes.iter().map(|it| {
        [it.quote.supplier.clone(), "Quotes".into(), it.before_tax.map_or("for you to read".into(), |it| it.rupees())]
    });
    let paid = bargain.paid.iter().map(|it| {
        let when = it.date.map(short_date).unwrap_or_default();
        [it.supplier.clone(), format!("You paid, for {} on {when}", it.goods), it.price.rupees()]
    });
    let mut page = Page::default();
    page.heading(format!("{}, with a floor of {}", bargain.product, bargain.floor.rupees()));
    page.table(["Supplier", "", "Price before tax"], quoted.chain(paid));
    page
}
