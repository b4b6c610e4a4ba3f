//! Paths in a repository: relative, separated by `/`, and `""` for the root.

pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The file's name up to its last dot.
pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Whether a part of a path is in a list that has spaces between its words.
pub(crate) fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// The folders around a path, from its own to the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

pub(crate) fn is_below(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    let separator = if folder.is_empty() || name.is_empty() { "" } else { "/" };
    [folder, separator, name].concat()
}

/// Follows a path that may hold `.` and `..`. `None` if it leaves the repository.
pub(crate) fn follow(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(relative.split('/')) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop()?,
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}

/// The candidate that shares the most folders with `path`, unless two share as many.
pub(crate) fn nearest<'a, T>(
    path: &str,
    candidates: impl IntoIterator<Item = (&'a str, T)>,
) -> Option<T> {
    let shared =
        |other: &str| path.split('/').zip(other.split('/')).take_while(|(a, b)| a == b).count();
    let mut ranked: Vec<_> = candidates.into_iter().map(|(at, item)| (shared(at), item)).collect();
    ranked.sort_by_key(|(shared, _)| *shared);
    let (best, item) = ranked.pop()?;
    ranked.last().is_none_or(|(second, _)| *second < best).then_some(item)
}
