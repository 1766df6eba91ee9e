//! Decodes scans and photos, reads their QR codes, and cuts out the spots that she is asked to look at.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::imageops::{grayscale, interpolate_bilinear};
use image::{DynamicImage, ImageDecoder, ImageReader, Rgb, RgbImage};

use crate::domain::bills::{Page, SignedQr, Spot};

/// A 50-megapixel phone fits. More would take over 1 GB to read.
pub(super) const MOST_PIXELS: u64 = 64_000_000;
const LONG_SIDE: u32 = 4100;
const WIDEST_VIEW: f32 = 1100.0;
const PAPER: Rgb<u8> = Rgb([255, 255, 255]);

/// The picture the way up that its camera says, on white where it is transparent.
pub(super) fn decode(bytes: &[u8]) -> Result<RgbImage, String> {
    let damaged = |error: image::ImageError| format!("is a damaged picture ({error}); get it again");
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| damaged(error.into()))?;
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MOST_PIXELS {
        return Err(format!("is {width} by {height}, over the limit of 64 megapixels; save a smaller copy"));
    }
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    if width.max(height) > LONG_SIDE {
        picture = picture.thumbnail(LONG_SIDE, LONG_SIDE);
    }
    picture.apply_orientation(orientation);
    if !picture.color().has_alpha() {
        return Ok(picture.into_rgb8());
    }
    let mut paper = image::RgbaImage::from_pixel(picture.width(), picture.height(), [255; 4].into());
    image::imageops::overlay(&mut paper, &picture.into_rgba8(), 0, 0);
    Ok(DynamicImage::from(paper).into_rgb8())
}

pub(super) fn signed_qr(picture: &RgbImage) -> Option<SignedQr> {
    let codes =
        rxing::helpers::detect_multiple_in_luma(grayscale(picture).into_raw(), picture.width(), picture.height());
    codes.ok()?.iter().find_map(|code| SignedQr::parse(code.getText()))
}

/// A JPEG of the upright page, or of the surroundings of a spot on it, with the spot tinted.
pub(super) fn view(picture: &RgbImage, page: &Page, spot: Option<Spot>) -> Result<Vec<u8>, String> {
    let (scale, (sin, cos)) = (picture.width() as f32 / page.width, page.angle.to_radians().sin_cos());
    let (half_width, half_height) = (page.width / 2.0, picture.height() as f32 / scale / 2.0);
    let [left, top, right, bottom] = match spot {
        Some(spot) => {
            let line = spot.height().min(page.width / 45.0);
            [spot.left - 14.0 * line, spot.top - 2.0 * line, spot.right + 4.0 * line, spot.bottom + 1.5 * line]
        }
        None => {
            let across = half_width * cos.abs() + half_height * sin.abs();
            let down = half_width * sin.abs() + half_height * cos.abs();
            [half_width - across, half_height - down, half_width + across, half_height + down]
        }
    };
    let step = ((right - left).max((bottom - top) / 3.0) / WIDEST_VIEW).max(0.5 / scale);
    let sample = |x: f32, y: f32| {
        let (x, y) = (x - half_width, y - half_height);
        interpolate_bilinear(
            picture,
            (x * cos + y * sin + half_width) * scale,
            (y * cos - x * sin + half_height) * scale,
        )
    };
    let size = [right - left, bottom - top].map(|side| ((side / step) as u32).max(1));
    let view = RgbImage::from_fn(size[0], size[1], |x, y| {
        let (x, y) = (left + x as f32 * step, top + y as f32 * step);
        // Two samples to a pixel keep thin strokes from vanishing when the page is shrunk.
        let [a, b] = [0.0, step / 2.0].map(|offset| sample(x + offset, y + offset).unwrap_or(PAPER).0);
        let [red, green, blue] = [0, 1, 2].map(|at| u8::midpoint(a[at], b[at]));
        let is_in_the_spot =
            spot.is_some_and(|it| (it.left..it.right).contains(&x) && (it.top..it.bottom).contains(&y));
        Rgb([red, green, if is_in_the_spot { blue / 2 } else { blue }])
    });
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 85).encode_image(&view).map_err(|error| error.to_string())?;
    Ok(jpeg)
}
