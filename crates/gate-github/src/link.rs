//! The `Link` header (RFC 8288).

/// The target of `rel="next"`. A target may hold commas and semicolons, but no angle bracket.
pub fn next(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(name, value)| {
            let mut relations = value.trim().trim_matches('"').split_whitespace();
            name.trim().eq_ignore_ascii_case("rel")
                && relations.any(|relation| relation.eq_ignore_ascii_case("next"))
        })
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split([';', ',']).any(is_next)).map(|link| link.0)
}

#[cfg(test)]
mod tests {
    use super::next;

    #[test]
    fn the_next_link_is_found_wherever_it_stands() {
        let header =
            r#"</a?page=1>; rel="prev", </a?labels=x,y;z>; rel="next", </a?page=9>; rel="last""#;
        assert_eq!(next(header), Some("/a?labels=x,y;z"));
        assert_eq!(next("</b>;REL=next"), Some("/b"));
        assert_eq!(next(r#"</c>; rel="next last""#), Some("/c"));
        assert_eq!(next(r#"</d?rel=next>; rel="prev"; title="next""#), None);
        assert_eq!(next(""), None);
    }
}
