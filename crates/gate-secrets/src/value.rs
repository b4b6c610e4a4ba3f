//! Judges a value by its looks alone.

/// Stands for a secret that is kept elsewhere: `$TOKEN`, `${TOKEN}`, `$(command)`, `%TOKEN%`, `{{ token }}`.
pub fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    };
    ["${", "$(", "{{", "{env:", "{file:", "op://", "process.env", "os.environ"]
        .iter()
        .any(|start| value.starts_with(start))
        || value
            .strip_prefix('$')
            .or_else(|| value.strip_prefix('%')?.strip_suffix('%'))
            .is_some_and(is_variable)
}

/// Shows where a secret would go: `<token>`, `your-api-key`, `xxxx`, `changeme`.
pub fn is_placeholder(value: &str) -> bool {
    let starts =
        |start: &str| value.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    value.bytes().all(|byte| b"xX*.-_".contains(&byte))
        || (value.starts_with('<') && value.ends_with('>'))
        || ["your_", "your-", "replace_", "replace-"].into_iter().any(starts)
        || value.eq_ignore_ascii_case("changeme")
}

/// Small words joined by `-` or `_`, as in `github_pat_expiry_days`.
pub fn is_identifier(value: &str) -> bool {
    value.contains(['-', '_'])
        && value
            .split(['-', '_'])
            .all(|word| word.len() < 12 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Has a stretch that no one would write as a word: digits among letters, or a case that keeps changing.
pub fn is_random(value: &str) -> bool {
    value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).any(|word| {
        let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
        let humps = word
            .windows(2)
            .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            .count();
        (word.len() >= 10 && digits >= 2)
            || (word.len() >= 16 && humps * 5 > word.len())
            || word.len() >= 30
    })
}

pub fn mixes_letters_and_digits(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_alphabetic())
        && value.bytes().any(|byte| byte.is_ascii_digit())
}

/// Base64 can start with a slash too, but then it reads as random.
pub fn is_path(value: &str) -> bool {
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || (value.starts_with('/') && !is_random(value))
}
