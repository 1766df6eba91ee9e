//! The kinds of edit to a section's instructions. Each is a function here and its line in [`KINDS`].

use futures_util::future::BoxFuture;
use munshi_agent::model::ModelError;

use super::Editor;
use crate::engine::optimize::cluster::{Cluster, Failure, Label};
use crate::engine::optimize::reflect::Question;
use crate::engine::text::clipped;

type Edited = Result<(), ModelError>;

pub(in crate::engine::optimize) struct TextEdit {
    /// The name that reports store.
    pub(in crate::engine::optimize) name: &'static str,
    /// How likely it is taken to be to beat its parent, before it has been tried.
    pub(in crate::engine::optimize) prior: f64,
    pub(in crate::engine::optimize) fewest_clusters: usize,
    pub(in crate::engine::optimize) fewest_lines: usize,
    /// Whether it aims at every cluster of its section, and not only at the most urgent.
    pub(in crate::engine::optimize) is_broad: bool,
    /// Makes the edit. It is given at least one cluster.
    pub(super) make: for<'a> fn(&'a mut Editor<'_>, &'a [&'a Cluster<'a>]) -> BoxFuture<'a, Edited>,
}

pub(in crate::engine::optimize) static KINDS: [TextEdit; 5] = [
    TextEdit {
        name: "sweep",
        prior: 0.6,
        fewest_clusters: 2,
        fewest_lines: 0,
        is_broad: true,
        make: |editor, clusters| Box::pin(sweep(editor, clusters)),
    },
    TextEdit {
        name: "add_line",
        prior: 0.4,
        fewest_clusters: 1,
        fewest_lines: 0,
        is_broad: false,
        make: |editor, clusters| Box::pin(add_line(editor, clusters[0])),
    },
    TextEdit {
        name: "revise_line",
        prior: 0.25,
        fewest_clusters: 1,
        fewest_lines: 2,
        is_broad: false,
        make: |editor, clusters| Box::pin(revise_line(editor, clusters[0])),
    },
    TextEdit {
        name: "rewrite",
        prior: 0.15,
        fewest_clusters: 1,
        fewest_lines: 0,
        is_broad: true,
        make: |editor, clusters| Box::pin(rewrite(editor, clusters)),
    },
    TextEdit {
        name: "drop_line",
        prior: 0.1,
        fewest_clusters: 1,
        fewest_lines: 2,
        is_broad: false,
        make: |editor, clusters| Box::pin(drop_line(editor, clusters[0])),
    },
];

/// A line for each kind of failure, so that one validation pays for many reflections. It describes
/// both sides of each confusion: a model told about one label alone drifts to it.
async fn sweep(editor: &mut Editor<'_>, clusters: &[&Cluster<'_>]) -> Edited {
    let mut topics: Vec<(Option<Label>, &[Failure])> =
        clusters.iter().map(|cluster| (cluster.label.clone(), cluster.failures.as_slice())).collect();
    for confusion in
        clusters.iter().flat_map(|cluster| &cluster.failures).filter_map(|failure| failure.miss.confusion.as_ref())
    {
        let is_covered =
            topics.iter().any(|(label, _)| label.as_ref().is_some_and(|label| label.name == confusion.given));
        let rival = Label::of(&confusion.field, &confusion.given, editor.target, editor.train);
        topics.extend(
            rival
                .filter(|rival| !is_covered && editor.own_line(rival).is_none())
                .map(|rival| (Some(rival), [].as_slice())),
        );
    }
    for (label, failures) in topics.iter().take(editor.max_calls) {
        editor.write_line(label.as_ref(), failures, label.as_ref().and_then(|label| editor.own_line(label))).await?;
    }
    Ok(())
}

async fn add_line(editor: &mut Editor<'_>, Cluster { label, failures, .. }: &Cluster<'_>) -> Edited {
    editor.write_line(label.as_ref(), failures, None).await
}

async fn revise_line(editor: &mut Editor<'_>, Cluster { label, failures, .. }: &Cluster<'_>) -> Edited {
    let own = label.as_ref().and_then(|label| editor.own_line(label));
    let at = own.or_else(|| editor.nearest_line(failures, |miss| miss.expected.clone()));
    editor.write_line(label.as_ref().filter(|_| own.is_some()), failures, at).await
}

async fn rewrite(editor: &mut Editor<'_>, clusters: &[&Cluster<'_>]) -> Edited {
    let mixed: Vec<Failure> = (0..3)
        .flat_map(|rank| clusters.iter().filter_map(move |cluster| cluster.failures.get(rank).copied()))
        .collect();
    if let Some(text) =
        editor.reflect_and_check(&Question::NewBody { body: editor.body(), failures: &mixed }, "").await?
    {
        editor.draft.lines = text.lines().map(str::to_owned).collect();
    }
    Ok(())
}

async fn drop_line(editor: &mut Editor<'_>, cluster: &Cluster<'_>) -> Edited {
    if let Some(at) = editor.nearest_line(&cluster.failures, |miss| miss.given.clone()) {
        let dropped = editor.draft.lines.remove(at);
        editor.draft.diagnosis.push(format!("this line may mislead: {}", clipped(&dropped, 80)));
    }
    Ok(())
}
