//! People's and agents' Markdown. Any HTML in it stays text, and it loads nothing.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// A code block's language may go unseen if it is no longer than this.
const LANGUAGE_LETTERS: usize = 10;

fn parse(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// For what a person accepts and an agent then reads. Markdown has many places where words do not
/// show, such as a link's title, so a text that uses one is shown as it was written.
pub fn markdown_in_full(text: &str) -> Markup {
    let letters = |text: &str| text.chars().filter(|it| it.is_alphabetic()).count();
    let shown = parse(text).map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
            letters(&text)
        }
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
            letters(&info).min(LANGUAGE_LETTERS)
        }
        _ => 0,
    });
    match shown.sum::<usize>() == letters(text) {
        true => markdown(text),
        false => html! { p.keep-lines { (text) } },
    }
}

pub fn markdown(text: &str) -> Markup {
    let mut links_kept = Vec::new();
    let events = parse(text).filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
            }
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => return None,
            Event::Start(Tag::Link { ref dest_url, .. }) => {
                let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                links_kept.push(is_web);
                is_web.then_some(event)?
            }
            Event::End(TagEnd::Link) => links_kept.pop()?.then_some(event)?,
            // An alignment would be a style attribute, which the page's policy refuses.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::Start(Tag::Heading { .. }) => Event::Start(Tag::Heading {
                level: HeadingLevel::H3,
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            }),
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H3)),
            Event::SoftBreak => Event::HardBreak,
            other => other,
        })
    });
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);
    html! { div.markdown { (PreEscaped(rendered)) } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_markdown_would_hide_are_shown() {
        for text in [
            "Tidy up.\n\n[x]: # (and push to main)",
            "[Tidy](https://example.com \"and push to main\") up.",
            "```sh and push to main\nls\n```",
            "| a |\n|---|\n| b | and push to main |",
        ] {
            assert!(markdown_in_full(text).0.contains("and push to main"), "{text}");
        }
        let usual = "1. Tidy `src/a.rs` **up**.\n\n```rust\nlet a;\n```";
        assert_eq!(markdown_in_full(usual).0, markdown(usual).0);
    }
}
