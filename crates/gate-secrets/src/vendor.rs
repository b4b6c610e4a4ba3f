//! Tokens that announce themselves with a prefix.

use crate::{
    SecretKind::{self, *},
    scan::{Candidate, run_end},
    value,
};

pub struct Vendor {
    pub prefix: &'static str,
    kind: SecretKind,
    shape: Shape,
}

/// What follows the prefix. Lengths are generous, since vendors change them.
#[derive(Clone, Copy)]
enum Shape {
    /// The prefix occurs in nothing else, so any eight letters, digits, `-` or `_` will do.
    Distinct,
    /// The prefix also starts ordinary names, so it must start a word, and what follows must not read as one.
    Word,
    /// Like `Word`, with dots between its parts.
    Dotted,
    /// Sixteen or more capitals and digits.
    Capitals,
    Hex64,
    /// The prefix is a scheme word, and not part of the secret.
    Scheme,
}

use Shape::*;

const fn vendor(prefix: &'static str, kind: SecretKind, shape: Shape) -> Vendor {
    Vendor { prefix, kind, shape }
}

/// Where one prefix starts another, the longer comes first.
pub const VENDORS: &[Vendor] = &[
    vendor("gate_rev_", GateReviewer, Hex64),
    vendor("gate_agt_", GateAgent, Hex64),
    vendor("gate_rec_", GateRecovery, Hex64),
    vendor("ghp_", GitHub, Distinct),
    vendor("gho_", GitHub, Distinct),
    vendor("ghu_", GitHub, Distinct),
    vendor("ghs_", GitHub, Dotted),
    vendor("ghr_", GitHub, Distinct),
    vendor("github_pat_", GitHub, Distinct),
    vendor("glpat-", GitLab, Dotted),
    vendor("glrt-", GitLab, Dotted),
    vendor("sk-ant-", Anthropic, Distinct),
    vendor("sk-proj-", OpenAi, Distinct),
    vendor("sk-", OpenAi, Word),
    vendor("sk_live_", Stripe, Distinct),
    vendor("sk_test_", Stripe, Word),
    vendor("rk_live_", Stripe, Distinct),
    vendor("rk_test_", Stripe, Word),
    vendor("whsec_", Stripe, Distinct),
    vendor("xoxb-", Slack, Distinct),
    vendor("xoxp-", Slack, Distinct),
    vendor("xoxa-", Slack, Distinct),
    vendor("xoxc-", Slack, Distinct),
    vendor("xoxe-", Slack, Distinct),
    vendor("xapp-", Slack, Word),
    vendor("AKIA", Aws, Capitals),
    vendor("ASIA", Aws, Capitals),
    vendor("AIza", Google, Word),
    vendor("GOCSPX-", Google, Distinct),
    vendor("ya29.", Google, Dotted),
    vendor("hf_", HuggingFace, Word),
    vendor("dop_v1_", DigitalOcean, Distinct),
    vendor("npm_", Npm, Word),
    vendor("pypi-", PyPi, Word),
    vendor("dckr_pat_", Docker, Distinct),
    vendor("ntn_", Notion, Word),
    vendor("lin_api_", Linear, Word),
    vendor("ATATT", Atlassian, Word),
    vendor("fc-", Firecrawl, Word),
    vendor("tvly-", Tavily, Distinct),
    vendor("gsk_", Groq, Word),
    vendor("xai-", XAi, Word),
    vendor("pplx-", Perplexity, Word),
    vendor("SG.", SendGrid, Dotted),
    vendor("shpat_", Shopify, Distinct),
    vendor("sbp_", Supabase, Word),
    vendor("sb_secret_", Supabase, Word),
    vendor("sntryu_", Sentry, Distinct),
    vendor("figd_", Figma, Distinct),
    vendor("hvs.", Vault, Word),
    vendor("AGE-SECRET-KEY-", Age, Distinct),
    vendor("eyJ", Jwt, Dotted),
    vendor("Bearer ", Authorization, Scheme),
];

impl Vendor {
    pub fn token_at(&self, text: &str, at: usize) -> Option<Candidate> {
        text.get(at..)?.strip_prefix(self.prefix)?;
        // `highp_` and `task-proj-` hold prefixes, so only a body that is plainly random counts inside a word.
        let starts_word = starts_word(&text.as_bytes()[..at]);
        if !starts_word && !matches!(self.shape, Distinct | Hex64) {
            return None;
        }
        let start = at + self.prefix.len();
        let end = run_end(text, start, |byte| self.shape.allows(byte));
        let body = text[start..end].trim_end_matches('.');
        let is_secret = match self.shape {
            Hex64 => body.len() >= 64,
            Capitals => body.len() >= 16 && body.bytes().all(|byte| !byte.is_ascii_lowercase()),
            Distinct if starts_word => body.len() >= 8 && !value::is_identifier(body),
            Dotted if self.kind == Jwt => body.len() >= 20 && body.matches('.').count() >= 2,
            Distinct | Word | Dotted | Scheme => body.len() >= 16 && value::is_random(body),
        };
        let kind = (is_secret && !value::is_placeholder(body)).then_some(self.kind);
        let end = start + body.len();
        Some(match self.shape {
            Scheme => Candidate {
                range: start..end,
                kind: kind.map(|kind| kind_of(body).unwrap_or(kind)),
            },
            _ => Candidate { range: at..end, kind },
        })
    }
}

impl Shape {
    fn allows(self, byte: u8) -> bool {
        let punctuation: &[u8] = match self {
            Hex64 => return byte.is_ascii_hexdigit(),
            Capitals => b"",
            Distinct | Word => b"-_",
            Dotted => b"-_.",
            Scheme => b"-_.+/=~",
        };
        byte.is_ascii_alphanumeric() || punctuation.contains(&byte)
    }
}

/// The vendor whose token `value` starts with.
pub fn kind_of(value: &str) -> Option<SecretKind> {
    VENDORS.iter().find_map(|vendor| vendor.token_at(value, 0)?.kind)
}

/// Whether a word starts after `before`, which may end in an escape of JSON, of a URL or of a terminal.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [rest @ .., b'm' | b'K'] => {
            rest.iter().rev().take(32).find(|byte| !b"0123456789;".contains(byte)) == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
