//! Search by meaning, using embeddings. A code's similarity to a query is the best among its tariff text and its
//! everyday terms.

use std::path::PathBuf;

use rusqlite::OptionalExtension;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::{Query, Tariff, failed};
use crate::llm::failure::Failure;
use crate::llm::model::{Endpoint, Identity, Limits, Model, ModelError};

const MIGRATIONS: [&str; 1] = ["CREATE TABLE vectors (key BLOB NOT NULL UNIQUE, vector BLOB NOT NULL)"];
const BATCH: usize = 64;

/// An embedding model, with its vectors for the tariff. It must be used with only one tariff.
pub struct Meaning {
    wanted: (Vec<Endpoint>, String, Limits),
    /// Connected when first needed, since most questions classify nothing.
    model: OnceCell<Model>,
    cache: PathBuf,
    /// Called with the number of texts embedded so far, and the total.
    progress: Box<dyn Fn(usize, usize) + Send + Sync>,
    vectors: OnceCell<Vec<(usize, Vec<f32>)>>,
}

impl Meaning {
    /// `wanted` is the model's servers, name and limits.
    pub fn new(
        wanted: (Vec<Endpoint>, String, Limits),
        cache: PathBuf,
        progress: impl Fn(usize, usize) + Send + Sync + 'static,
    ) -> Self {
        Self { wanted, model: OnceCell::new(), cache, progress: Box::new(progress), vectors: OnceCell::new() }
    }

    pub async fn model(&self) -> Result<&Model, ModelError> {
        let (endpoints, name, limits) = &self.wanted;
        self.model.get_or_try_init(|| Model::connect_all(endpoints, name, *limits)).await
    }

    /// `None` until it has connected.
    pub fn identity(&self) -> Option<&Identity> {
        self.model.get().map(Model::identity)
    }

    /// Scores each searchable code from -1 to 1. Two thirds of the score is its own similarity, and one third is the
    /// best similarity under its heading.
    pub(crate) async fn nearness(&self, tariff: &Tariff, query: &Query) -> Result<Vec<f64>, Failure> {
        let vectors = self.vectors.get_or_try_init(|| self.embed(tariff)).await?;
        let wanted = self.model().await?.embed(&[&query.expanded]).await?.concat();
        let mut nearness = vec![-1.0f64; tariff.units.len()];
        for (unit, vector) in vectors {
            let cosine: f32 = vector.iter().zip(&wanted).map(|(a, b)| a * b).sum();
            nearness[*unit] = nearness[*unit].max(cosine.into());
        }
        for heading in tariff.headings() {
            let best = nearness[heading.clone()].iter().copied().fold(-1.0, f64::max);
            nearness[heading].iter_mut().for_each(|own| *own = (2.0 * *own + best) / 3.0);
        }
        Ok(nearness)
    }

    /// Embeds the tariff's texts. Each batch is cached as it arrives, so an interrupted run resumes where it stopped.
    async fn embed(&self, tariff: &Tariff) -> Result<Vec<(usize, Vec<f32>)>, Failure> {
        let model = self.model().await?;
        let select = "SELECT id, lower(text) FROM units JOIN entries USING (code) UNION SELECT id, lower(term) FROM units JOIN terms USING (code)";
        let texts: Vec<(u32, String)> =
            tariff.read(|connection| connection.prepare(select)?.query_map([], |row| row.try_into())?.collect())?;
        let mut cache = crate::support::sqlite::open(&self.cache, &MIGRATIONS)
            .map_err(|error| Failure::Store(format!("{error}. That file is safe to delete")))?;
        let key = |text: &str| <[u8; 32]>::from(Sha256::digest(format!("{} {text}", model.identity().digest)));
        let (mut vectors, mut missing) = (Vec::new(), Vec::new());
        let mut look_up = || {
            let moment = cache.transaction()?;
            let mut select = moment.prepare("SELECT vector FROM vectors WHERE key = ?")?;
            for (unit, text) in texts.iter().filter(|(unit, _)| (*unit as usize) < tariff.units.len()) {
                match select.query_row([key(text)], |row| row.get::<_, Vec<u8>>(0)).optional()? {
                    Some(bytes) => vectors.push((
                        *unit as usize,
                        bytes.as_chunks().0.iter().map(|part| f32::from_le_bytes(*part)).collect(),
                    )),
                    None => missing.push((*unit as usize, text.as_str())),
                }
            }
            Ok(())
        };
        look_up().map_err(failed(&self.cache))?;
        for batch in missing.chunks(BATCH) {
            (self.progress)(vectors.len(), texts.len());
            let embedded = model.embed(&batch.iter().map(|(_, text)| *text).collect::<Vec<_>>()).await?;
            let kept = cache.transaction().and_then(|transaction| {
                for ((_, text), vector) in batch.iter().zip(&embedded) {
                    let bytes: Vec<u8> = vector.iter().flat_map(|part| part.to_le_bytes()).collect();
                    transaction.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (key(text), bytes))?;
                }
                transaction.commit()
            });
            kept.map_err(failed(&self.cache))?;
            vectors.extend(batch.iter().map(|(unit, _)| *unit).zip(embedded));
        }
        (self.progress)(texts.len(), texts.len());
        Ok(vectors)
    }
}
