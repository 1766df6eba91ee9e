//! How large each kind of input may be. Past its limit a file is refused before it can fill the memory.

/// A limit on one file's size and rows. For a zip file or a workbook, it also applies to the total unpacked size.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub(super) mb: u64,
    pub(super) rows: usize,
}

impl Limit {
    /// Settings, or a prompt.
    pub const PAGE: Self = Self { mb: 1, rows: 100_000 };
    pub const CASES: Self = Self { mb: 200, rows: 1_000_000 };
    /// Exchange rates, GST rates, duties, a list of products, or a file in a case's home.
    pub const LIST: Self = Self { mb: 20, rows: 1_000_000 };
    /// A bill or an agreement.
    pub const BILL: Self = Self { mb: 40, rows: 100_000 };
    pub const REPORT: Self = Self { mb: 400, rows: 20_000_000 };
    pub(super) const TARIFF: Self = Self { mb: 50, rows: 500_000 };
    pub(super) const CHAT: Self = Self { mb: 50, rows: 1_000_000 };
    /// A statement, a register or a sales export.
    pub(super) const RECORDS: Self = Self { mb: 400, rows: 4_000_000 };

    /// The largest size of one row of a table, or of one line of a cases file.
    pub const ROW_MB: usize = 5;
    pub(super) const NOT_UTF_8_MB: usize = 200;
    pub(super) const COLUMNS: usize = 1000;
    /// The most cells in a table that is held in memory. A register or export in CSV is streamed, so this does not
    /// apply to it.
    pub(super) const CELLS: usize = 10_000_000;
    /// The most tables on one sheet of a register.
    pub(super) const TABLES: usize = 2000;
    /// The most files in a zip. It is high because a chat's zip also holds its photographs.
    pub(super) const ZIP_ENTRIES: usize = 100_000;
    /// The most files in a zip that are actually read.
    pub(super) const ZIP_PARTS: usize = 1000;

    pub(super) fn bytes(self) -> u64 {
        self.mb << 20
    }

    pub(super) fn check_size(self, bytes: u64) -> Result<(), String> {
        within(bytes <= self.bytes(), format_args!("{} MB", self.mb))
    }

    pub(super) fn check_unpacked(self, bytes: u64) -> Result<(), String> {
        within(bytes <= self.bytes(), format_args!("{} MB once unzipped", self.mb))
    }

    pub(super) fn check_rows(self, rows: usize) -> Result<(), String> {
        within(rows <= self.rows, format_args!("{} rows", self.rows))
    }

    pub(super) fn check_lines(self, text: &str) -> Result<(), String> {
        self.check_rows(count(b'\n', text).max(count(b'\r', text)))
    }

    /// JSON may be on one line or on many, so its objects count as its rows.
    pub(super) fn check_objects(self, json: &str) -> Result<(), String> {
        within(count(b'{', json) <= self.rows, format_args!("{} records", self.rows))
    }

    pub(super) fn check_cells(cells: usize) -> Result<(), String> {
        within(cells <= Self::CELLS, format_args!("{} cells", Self::CELLS))
    }

    /// Checks the column index, counted from 0, of a cell that is not empty.
    pub(super) fn check_column(column: usize) -> Result<(), String> {
        let advice = "delete any stray cells on the far right";
        (column < Self::COLUMNS)
            .then_some(())
            .ok_or_else(|| format!("is over the limit of {} columns; {advice}", Self::COLUMNS))
    }
}

pub(super) fn count(byte: u8, text: &str) -> usize {
    memchr::memchr_iter(byte, text.as_bytes()).count()
}

pub(super) fn within(fits: bool, limit: std::fmt::Arguments) -> Result<(), String> {
    fits.then_some(()).ok_or_else(|| format!("is over the limit of {limit}; split it into smaller files"))
}

/// serde_json's complaint, with its limit on nesting spelt out.
pub fn json_problem(error: &serde_json::Error) -> String {
    error.to_string().replace("recursion limit exceeded", "it is over the limit of 127 levels of nesting")
}
