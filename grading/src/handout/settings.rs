//! Takes out of the manifests and settings whatever names a file that students do not get.

use anyhow::{Context, Result};
use thalweg_harness::student_tree::Tree;
use toml_edit::{DocumentMut, Item};

use crate::editor;

pub(super) fn fit(tree: &mut Tree) -> Result<()> {
    let settings = editor::with_projects(&tree[editor::SETTINGS], |projects| {
        projects.retain(|manifest| tree.contains_key(manifest.trim_start_matches("./")));
    })?;
    tree.insert(editor::SETTINGS.into(), settings);

    let paths = Vec::from_iter(tree.keys().cloned());
    let is_given =
        |folder: &str| paths.iter().any(|path| path.starts_with(folder.trim_end_matches('*')));
    for (path, text) in tree {
        if path.ends_with("Cargo.toml") || path == ".cargo/config.toml" {
            *text = fit_toml(text, is_given).with_context(|| path.clone())?;
        }
    }
    Ok(())
}

/// Removes benchmarks, the staff's alias, and the members that are not given. Comments stay.
fn fit_toml(text: &str, is_given: impl Fn(&str) -> bool) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    document.remove("bench");
    if let Some(aliases) = document.get_mut("alias").and_then(Item::as_table_mut) {
        aliases.remove("staff");
    }
    let workspace = document.get_mut("workspace").and_then(Item::as_table_mut);
    if let Some(members) = workspace.and_then(|table| table.get_mut("members")?.as_array_mut()) {
        members.retain(|member| member.as_str().is_some_and(&is_given));
    }
    Ok(document.to_string())
}

#[cfg(test)]
mod tests {
    use super::super::tests::tree;
    use super::*;

    #[test]
    fn only_what_is_given_stays() -> Result<()> {
        let projects = r#"{"rust-analyzer.linkedProjects": ["Cargo.toml", "gone/Cargo.toml"]}"#;
        let mut files = tree(&[
            (editor::SETTINGS, projects),
            (".cargo/config.toml", "[alias]\nstaff = 'a'\nbook = 'b'\n"),
            ("Cargo.toml", "[workspace]\n# Why.\nmembers = ['all/*', 'gone']\n"),
            ("all/one/Cargo.toml", "[package]\n\n[[bench]]\nname = 'slow'\n"),
        ]);
        fit(&mut files)?;
        let projects = "{\n  \"rust-analyzer.linkedProjects\": [\n    \"Cargo.toml\"\n  ]\n}\n";
        let expected = tree(&[
            (editor::SETTINGS, projects),
            (".cargo/config.toml", "[alias]\nbook = 'b'\n"),
            ("Cargo.toml", "[workspace]\n# Why.\nmembers = ['all/*']\n"),
            ("all/one/Cargo.toml", "[package]\n"),
        ]);
        assert_eq!(files, expected);
        Ok(())
    }
}
