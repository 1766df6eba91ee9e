//! The matcher's speed and accuracy on generated months.
//!
//! `cargo bench --bench matching` times it. After `--`, `accuracy` prints the error counts instead,
//! and `write FOLDER COUNT` saves a month as files.
#![expect(clippy::unwrap_used, reason = "generated data is well formed")]

mod truth;
mod world;

use std::collections::HashMap;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use munshi_agent::internal::import::{Columns, read_both};
use munshi_agent::internal::matching::{Assessment, Certainty, Name, Pair, Thresholds};

use truth::{Tally, pairs};
use world::{Shape, World};

/// The allocator that the `munshi` binary uses.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZES: [usize; 3] = [500, 50_000, 1_000_000];
const SHAPES: [Shape; 3] = [Shape::Messy, Shape::OneSupplier, Shape::NoGstin];

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["accuracy"] => accuracy(),
        ["write", folder, count] => {
            drop(write(&World::new(count.parse().unwrap(), Shape::Messy, 1), Path::new(folder)))
        }
        _ => speed(),
    }
}

fn write(world: &World, folder: &Path) -> [[PathBuf; 1]; 2] {
    [("gstr2b.json", world.statement_json()), ("books.csv", world.register_csv())].map(|(name, contents)| {
        std::fs::write(folder.join(name), contents).unwrap();
        [folder.join(name)]
    })
}

fn speed() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let mut time = |name: &str, size: usize, documents: usize, work: &dyn Fn()| {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(documents as u64));
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| bencher.iter(work));
    };
    // Throughput counts one side, so a million means a million on each.
    for size in SIZES {
        let (world, folder) = (World::new(size, Shape::Messy, 1), tempfile::tempdir().unwrap());
        time("name", size, world.books.len(), &|| {
            world.books.iter().for_each(|entry| drop(black_box(Name::new(entry.supplier()))))
        });
        let score = |(books, portal)| _ = black_box(Assessment::of(books, portal, &Thresholds::default()));
        time("pair", size, world.books.len().min(world.portal.len()), &|| {
            world.books.iter().zip(&world.portal).for_each(score)
        });
        let [statement, books] = write(&world, folder.path());
        time("import", size, size, &|| drop(black_box(read_both(&statement, &books, &Columns::default()).unwrap())));
        time("match", size, size, &|| drop(black_box(pairs(&world.books, &world.portal))));
    }
    for (shape, size) in SHAPES.into_iter().flat_map(|shape| [5_000, 50_000, 500_000].map(|size| (shape, size))) {
        let world = World::new(size, shape, 1);
        time(&format!("scaling-{shape:?}"), size, size, &|| drop(black_box(pairs(&world.books, &world.portal))));
    }
}

fn accuracy() {
    for (shape, size) in
        [(Shape::Messy, 50_000), (Shape::Messy, 1_000_000), (Shape::OneSupplier, 50_000), (Shape::NoGstin, 50_000)]
    {
        let world = World::new(size, shape, 2);
        show(&format!("{shape:?} {size}, five signals"), &Tally::of(&world, &pairs(&world.books, &world.portal)));
        if (shape, size) == (Shape::Messy, 50_000) {
            show(&format!("{shape:?} {size}, four signals"), &Tally::of(&world, &by_four_signals(&world)));
        }
    }
}

fn show(name: &str, tally: &Tally) {
    let Tally { automatic, wrong_automatic, review, wrong_review, true_pairs, clean, clean_automatic } = tally;
    println!(
        "{name}: {true_pairs} true pairs; {automatic} automatic, {wrong_automatic} wrong; {review} for review, {wrong_review} wrong"
    );
    println!("  of {clean} that differ only in spelling and paise, {clean_automatic} automatic");
}

/// The plain rule: the first free document on which name, GSTIN, amount and date all agree.
fn by_four_signals(world: &World) -> Vec<Pair> {
    let mut free: HashMap<_, Vec<usize>> = HashMap::new();
    world.portal.iter().enumerate().for_each(|(index, document)| free.entry(document.gstin).or_default().push(index));
    let take = |(books, entry): (usize, &munshi_agent::internal::gst::Document)| {
        let candidates = free.get_mut(&entry.gstin)?;
        let at = candidates
            .iter()
            .position(|portal| Assessment::of(entry, &world.portal[*portal], &Thresholds::default()).agreeing() == 4)?;
        Some(Pair { books, portal: candidates.remove(at), certainty: Certainty::Automatic })
    };
    world.books.iter().enumerate().filter_map(take).collect()
}
