//! Short names for variants, whose own names are paths.

use serde_json::Value;

use crate::engine::text::listed;

/// The last `parts` parts of a path, which may have been written on any system.
fn ending(path: &str, parts: usize) -> &str {
    path.rmatch_indices(['/', '\\']).nth(parts - 1).map_or(path, |(at, _)| &path[at + 1..])
}

pub(crate) fn file_name(path: &str) -> &str {
    ending(path, 1)
}

/// Each path's file name, with as many of its folders as it takes to tell it from the other paths.
pub(crate) fn short_names(paths: &[&str]) -> Vec<String> {
    let shortest = |path: &&str| {
        let is_its_own =
            |parts: &usize| paths.iter().all(|it| it == path || ending(it, *parts) != ending(path, *parts));
        (1..=path.len()).find(is_its_own).map_or(*path, |parts| ending(path, parts)).to_owned()
    };
    paths.iter().map(shortest).collect()
}

/// Names each variant by its file, and by its model too if the models differ. Takes each one's path and model.
pub(crate) fn with_models(variants: &[(&str, Option<&str>)]) -> Vec<String> {
    let names = short_names(&variants.iter().map(|(path, _)| *path).collect::<Vec<_>>());
    if variants.iter().all(|(_, model)| *model == variants[0].1) {
        return names;
    }
    names
        .iter()
        .zip(variants)
        .map(|(name, (_, model))| format!("{name} with {}", model.unwrap_or("no model")))
        .collect()
}

/// Says which of a comparison's stored `ranking` scored highest, and calls a tie a tie.
pub(crate) fn leaders(ranking: &[Value]) -> String {
    let named = ranking.iter().map(|ranked| (ranked["variant"].as_str().unwrap_or(""), ranked["model"].as_str()));
    let names = with_models(&named.collect::<Vec<_>>());
    let tied = ranking.iter().take_while(|ranked| ranked["correct"] == ranking[0]["correct"]).count();
    match &names[..tied] {
        [] => String::new(),
        [only] => format!("{only} scores highest"),
        [others @ .., last] => format!("{} and {last} tie for the highest score", listed(others)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_keeps_only_the_folders_that_tell_it_apart() {
        let paths = ["/h/SOUL.md", "/h/a/p.md", r"C:\b\p.md", "p.md", "/h/SOUL.md"];
        assert_eq!(short_names(&paths), ["SOUL.md", "a/p.md", r"b\p.md", "p.md", "SOUL.md"]);
    }

    #[test]
    fn a_tie_is_called_a_tie_and_models_are_named_when_they_differ() {
        let ranking = |rows: [(&str, &str, u32); 2]| {
            leaders(
                &rows.map(|(variant, model, correct)| json!({"variant": variant, "model": model, "correct": correct})),
            )
        };
        assert_eq!(ranking([("v/a.md", "m", 2), ("v/b.md", "m", 2)]), "a.md and b.md tie for the highest score");
        assert_eq!(ranking([("v/a.md", "m", 2), ("v/a.md", "n", 1)]), "a.md with m scores highest");
    }
}
