//! Takes a PDF's text with its positions, and draws its pages, through hayro.

use std::sync::Arc;

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::kurbo::{Affine, BezPath, PathEl, Point, Rect};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;

use super::file::MOST_PAGES;
use super::picture::MOST_PIXELS;
use crate::domain::bills::{Page, Phrase, Spot, TextSource};

/// The long side of an A4 page at 300 dots an inch, which a signed QR code needs.
const LONG_SIDE: f32 = 3508.0;
/// A glyph's own coordinates have this many units to the height of its font.
const EM: f64 = 1000.0;
/// Gaps between letters, in heights of the font: the least that is a space, and the least that ends a phrase.
const SPACE: f64 = 0.14;
const PHRASE_BREAK: f64 = 0.8;
const MOST_LETTERS: usize = 100_000;
/// This many curves on a page are probably letters drawn as outlines.
const CURVES_OF_TEXT: usize = 300;

fn opened(bytes: Arc<Vec<u8>>) -> Result<Pdf, String> {
    Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => "is locked with a password; open it, and print it to a new PDF".into(),
        LoadPdfError::Invalid => "is damaged; get it again".into(),
    })
}

pub(super) fn pages(bytes: Arc<Vec<u8>>) -> Result<Vec<Page>, String> {
    let (pdf, cache) = (opened(bytes)?, InterpreterCache::new());
    match pdf.pages().len() {
        0 => return Err("is damaged, and has no pages; get it again".into()),
        count if count > MOST_PAGES => {
            return Err(format!("has {count} pages, over the limit of {MOST_PAGES}; split it into smaller files"));
        }
        _ => {}
    }
    let read = |(page, number): (_, usize)| {
        let page: &hayro::hayro_syntax::page::Page = page;
        let (width, height) = page.render_dimensions();
        let (bounds, transform) =
            (Rect::new(0.0, 0.0, width.into(), height.into()), page.initial_transform(true).to_kurbo());
        let mut drawn = Drawn::default();
        interpret_page(
            page,
            &mut Context::new(transform, bounds, &cache, pdf.xref(), InterpreterSettings::default()),
            &mut drawn,
        );
        match drawn.pixels > MOST_PIXELS * 2 || drawn.letters.len() > MOST_LETTERS {
            true => Err(format!("has too much on page {number}; scan or print it again, at 300 dots an inch")),
            false => Ok(drawn.into_page(number, bounds)),
        }
    };
    pdf.pages().iter().zip(1..).map(read).collect()
}

pub(super) fn picture(bytes: Arc<Vec<u8>>, number: usize) -> Result<RgbImage, String> {
    let pdf = opened(bytes)?;
    let page = pdf.pages().get(number - 1).ok_or("has lost a page")?;
    let (width, height) = page.render_dimensions();
    let scale = LONG_SIDE / width.max(height);
    let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let drawn =
        hayro::render(page, &RenderCache::new(), &InterpreterSettings::default(), &RenderSettings::default(), &size);
    let rgb = drawn.data().iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
    RgbImage::from_raw(drawn.width().into(), drawn.height().into(), rgb).ok_or_else(|| "cannot be drawn".into())
}

/// Some text on one baseline: at first a letter, and then the phrase that it has grown into.
struct Run {
    text: String,
    start: Point,
    end: Point,
    size: f64,
}

impl Run {
    fn degrees(&self) -> i32 {
        ((self.end - self.start).atan2().to_degrees() / 5.0).round() as i32 * 5
    }

    /// Adds `next` if it follows within `widest` heights of the font.
    fn takes(&mut self, next: &Self, widest: f64) -> bool {
        let (gap, drop) = ((next.start.x - self.end.x) / self.size, (next.start.y - self.end.y).abs() / self.size);
        // Some programs make bold type by printing each letter twice.
        let is_overprinted = self.text.ends_with(&next.text) && next.end.distance(self.end) < 0.1 * self.size;
        let follows = drop < 0.3 && (-0.3..widest).contains(&gap);
        if follows && !is_overprinted {
            self.text.extend([if gap > SPACE { " " } else { "" }, &next.text]);
            self.end = next.end;
        }
        follows || is_overprinted
    }
}

fn joined(runs: Vec<Run>, widest: f64) -> Vec<Run> {
    let mut phrases: Vec<Run> = Vec::new();
    for run in runs {
        if !phrases.last_mut().is_some_and(|last| last.takes(&run, widest)) {
            phrases.push(run);
        }
    }
    phrases
}

#[derive(Default)]
struct Drawn {
    letters: Vec<Run>,
    hidden_letters: usize,
    unmapped_letters: usize,
    pixels: u64,
    curves: usize,
}

impl Drawn {
    fn into_page(mut self, number: usize, bounds: Rect) -> Page {
        let source = if self.hidden_letters * 2 > self.letters.len() {
            TextSource::Unknown
        } else if self.pixels > 0 || self.unmapped_letters > 0 || self.curves > CURVES_OF_TEXT {
            TextSource::Partial
        } else {
            TextSource::Exact
        };
        // Text that runs another way than most is a watermark, a stamp or a note in the margin.
        let mut directions: Vec<i32> = self.letters.iter().map(Run::degrees).collect();
        directions.sort_unstable();
        let usual = directions.get(directions.len() / 2).copied().unwrap_or(0);
        self.letters.retain(|letter| letter.degrees() == usual && bounds.contains(letter.start));
        let upright = Affine::rotate_about(-f64::from(usual).to_radians(), bounds.center());
        self.letters.iter_mut().for_each(|it| (it.start, it.end) = (upright * it.start, upright * it.end));
        // Letters are joined first in the order drawn, which keeps apart texts that overlap, and then by place.
        let mut runs = joined(self.letters, PHRASE_BREAK);
        runs.sort_by(|a, b| a.start.y.round().total_cmp(&b.start.y.round()).then(a.start.x.total_cmp(&b.start.x)));
        let phrase = |run: Run| {
            let [left, top, right, bottom] =
                [run.start.x, run.start.y - 0.85 * run.size, run.end.x, run.start.y + 0.25 * run.size]
                    .map(|it| it as f32);
            Phrase { text: run.text, spot: Spot { page: number, left, top, right, bottom }, confidence: 1.0 }
        };
        let phrases = joined(runs, PHRASE_BREAK / 2.0).into_iter().map(phrase).collect();
        Page { number, width: bounds.width() as f32, angle: -usual as f32, source, phrases }
    }
}

impl Device<'_> for Drawn {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, mode: &DrawMode) {
        for glyph in run.glyphs().iter().take((MOST_LETTERS + 1).saturating_sub(self.letters.len())) {
            let text = match glyph.as_unicode() {
                Some(BfString::Char(letter)) => letter.to_string(),
                Some(BfString::String(letters)) => letters,
                None => char::REPLACEMENT_CHARACTER.to_string(),
            };
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let place = props.transform * glyph.transform();
            let (start, end) =
                (place * Point::ZERO, place * Point::new(advance.map_or(EM / 2.0, f64::from).max(1.0), 0.0));
            let size = start.distance(place * Point::new(0.0, EM));
            self.unmapped_letters += usize::from(text.contains(char::REPLACEMENT_CHARACTER));
            if !text.trim_matches(|c: char| c.is_whitespace() || c.is_control()).is_empty() && size > 0.0 {
                self.hidden_letters += usize::from(matches!(mode, DrawMode::Invisible));
                self.letters.push(Run { text, start, end, size });
            }
        }
    }

    fn draw_image(&mut self, image: Image<'_, '_>, _: ImageDrawProps<'_>) {
        self.pixels += u64::from(image.width()) * u64::from(image.height());
    }

    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'_>, _: &DrawMode) {
        self.curves += path.iter().filter(|part| matches!(part, PathEl::CurveTo(..) | PathEl::QuadTo(..))).count();
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode, _: bool, _: bool) {}

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}
