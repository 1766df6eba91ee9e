//! Installs and runs OCR, which is PP-OCR in a Python environment of its own. ocr.py is the other side.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use image::RgbImage;
use serde::Deserialize;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::domain::bills::{Page, Phrase, Spot, TextSource};

const PACKAGES: [&str; 2] = ["rapidocr==3.10.0", "onnxruntime==1.32.0"];
const PATIENCE: Duration = Duration::from_secs(180);
/// What is read with less confidence than this is a logo, a stamp or a signature.
const LEAST_CONFIDENCE: f32 = 0.5;

#[derive(Clone, Debug)]
pub struct Ocr {
    python: PathBuf,
}

#[derive(Deserialize)]
struct Reply {
    angle: f32,
    lines: Vec<ReplyLine>,
}

#[derive(Deserialize)]
struct ReplyLine {
    spot: [f32; 4],
    text: String,
    score: f32,
}

impl Ocr {
    pub const HOW_TO_INSTALL: &str = "`munshi bills install-ocr` installs it";

    /// Where it is installed: `MUNSHI_OCR`, or else a folder in the user's own, which all her homes share.
    pub fn folder() -> PathBuf {
        let usual = || std::env::home_dir().unwrap_or_default().join(".local/share/munshi/ocr");
        std::env::var_os("MUNSHI_OCR").filter(|it| !it.is_empty()).map_or_else(usual, PathBuf::from)
    }

    fn at(folder: &Path) -> Self {
        Self { python: folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" }) }
    }

    /// `None` if it is not installed.
    pub fn installed() -> Option<Self> {
        Some(Self::at(&Self::folder())).filter(|ocr| ocr.python.exists())
    }

    /// Downloads it. Nothing else in reading bills uses the network.
    pub async fn install() -> Result<Self, String> {
        let (folder, python) = (Self::folder(), if cfg!(windows) { "python" } else { "python3" });
        let ocr = Self::at(&folder);
        let needs = "OCR needs Python 3.11 or later, with venv and pip";
        run(Command::new(python).args(["-m", "venv"]).arg(&folder), &[])
            .await
            .map_err(|why| format!("{why}; {needs}"))?;
        run(
            Command::new(&ocr.python).args(["-m", "pip", "install", "--disable-pip-version-check"]).args(PACKAGES),
            &[],
        )
        .await?;
        ocr.check().await.map(|()| ocr)
    }

    /// Has it look for text in a blank picture, and read a spot of it, which loads all that it needs.
    pub async fn check(&self) -> Result<(), String> {
        let blank = RgbImage::from_pixel(64, 64, [255; 3].into());
        self.ask(&blank, 0.0, &[[0.0, 0.0, 60.0, 20.0]]).await.map(drop)
    }

    async fn ask(&self, picture: &RgbImage, angle: f32, spots: &[[f32; 4]]) -> Result<Reply, String> {
        let request = format!(
            "{}\n",
            json!({"width": picture.width(), "height": picture.height(), "angle": angle, "spots": spots})
        );
        let mut command = Command::new(&self.python);
        command.args(["-I", "-c", include_str!("ocr.py")]).env("ORT_DISABLE_TELEMETRY", "1");
        let output = tokio::time::timeout(PATIENCE, run(&mut command, &[request.as_bytes(), picture.as_raw()])).await;
        let output = output.unwrap_or_else(|_| Err("it took over three minutes".into()));
        let reply = output.and_then(|output| serde_json::from_slice(&output).map_err(|error| error.to_string()));
        reply.map_err(|why| format!("OCR failed ({why}); {} again", Self::HOW_TO_INSTALL))
    }

    /// Reads the picture of `page`, giving positions in that page's units.
    pub(super) async fn read(&self, picture: &RgbImage, page: &Page) -> Result<Page, String> {
        let (Reply { angle, lines }, scale) = (self.ask(picture, 0.0, &[]).await?, page.width / picture.width() as f32);
        let phrase = |line: ReplyLine| {
            let [left, top, right, bottom] = line.spot.map(|side| side * scale);
            // Its boxes have a margin round the letters.
            let margin = (bottom - top) * 0.1;
            let spot = Spot {
                page: page.number,
                left: left + margin,
                top: top + margin,
                right: right - margin,
                bottom: bottom - margin,
            };
            Phrase { text: line.text.trim().replace('：', ":"), spot, confidence: line.score }
        };
        let phrases =
            lines.into_iter().map(phrase).filter(|it| it.confidence >= LEAST_CONFIDENCE && !it.text.is_empty());
        Ok(Page { angle, source: TextSource::Ocr, phrases: phrases.collect(), ..page.clone() })
    }

    /// Reads some phrases of a page a second time.
    pub(super) async fn read_again(
        &self,
        picture: &RgbImage,
        page: &Page,
        phrases: &[usize],
    ) -> Result<Vec<Phrase>, String> {
        let (own, scale) = (phrases.iter().map(|at| &page.phrases[*at]), picture.width() as f32 / page.width);
        let padded = |Phrase { spot, .. }: &Phrase| {
            let margin = spot.height() * 0.2;
            [spot.left - margin, spot.top - margin, spot.right + margin, spot.bottom + margin].map(|side| side * scale)
        };
        let reply = self.ask(picture, page.angle, &own.clone().map(padded).collect::<Vec<_>>()).await?;
        Ok(own
            .zip(reply.lines)
            .map(|(own, line)| Phrase { text: line.text.trim().into(), confidence: line.score, spot: own.spot })
            .collect())
    }
}

/// Runs a program to its end, and returns its output, or else the last line of its complaint.
async fn run(command: &mut Command, input: &[&[u8]]) -> Result<Vec<u8>, String> {
    let name = command.as_std().get_program().to_string_lossy().into_owned();
    let cannot_run = |error| format!("{name} cannot be run: {error}");
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = piped.spawn().map_err(cannot_run)?;
    if let Some(mut stdin) = child.stdin.take() {
        for part in input {
            // A program that has failed stops reading, and its own complaint says more than the broken pipe does.
            if stdin.write_all(part).await.is_err() {
                break;
            }
        }
    }
    let output = child.wait_with_output().await.map_err(cannot_run)?;
    let complaint =
        || String::from_utf8_lossy(&output.stderr).trim().lines().last().unwrap_or("it was stopped").to_owned();
    if output.status.success() { Ok(output.stdout) } else { Err(complaint()) }
}
