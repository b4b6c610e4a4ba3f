//! `gate token`.

use std::process::ExitCode;

use gate_app::ops::tokens::{TokenView, Tokens};
use gate_schema::{Error, Result, Role};
use serde_json::json;

use crate::{
    context::Context,
    out::{self, bold, dim, green, prose, red, say, spans, table},
};

#[derive(clap::Subcommand)]
pub enum Token {
    /// Make a token. Its secret, shown only once, is all that goes to stdout
    Create {
        /// `reviewer` may do everything; `agent` may call the MCP tools over HTTP
        #[arg(value_parser = role)]
        role: Role,
        /// The name under which a reviewer's decisions are recorded
        #[arg(long)]
        name: Option<String>,
    },
    /// List the tokens, without their secrets
    List,
    /// Revoke a token
    Revoke {
        /// Its name, or the start of its id
        token: String,
    },
}

fn role(word: &str) -> Result<Role, &'static str> {
    Role::from_word(word).ok_or("give reviewer or agent")
}

impl Token {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Create { role, name } => create(context, role, name),
            Self::List => list(context),
            Self::Revoke { token } => revoke(context, &token),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

fn create(context: &Context, role: Role, name: Option<String>) -> Result<()> {
    let (power, usage) = match role {
        Role::Reviewer => (
            "approve work and change any policy",
            "Give it to a script as `GATE_REVIEWER_TOKEN`, and never to an agent.",
        ),
        Role::Agent => (
            "plan and start work, but not approve it",
            "A client sends it as `Authorization: Bearer TOKEN`.",
        ),
    };
    let reviewer = context.reviewer(
        &[format!("Whoever holds this token may {power}.").into()],
        &format!("Make the {role} token?"),
    )?;
    context.engine_or_create()?;
    let made: TokenView =
        context.call_as(&reviewer, "token_create", json!({ "role": role, "name": name }))?;
    context.show(&made, |made| {
        out::note(&[spans![
            green("Made").bold(),
            " token ",
            bold(&made.name),
            ". It is shown only this once:"
        ]]);
        say![made.token.as_deref().unwrap_or_default()];
        out::note(&[prose(usage)]);
    });
    Ok(())
}

fn list(context: &Context) -> Result<()> {
    context.engine()?;
    let tokens: Tokens =
        context.call_as(&context.reviewer(&[], "List the tokens?")?, "token_list", json!({}))?;
    context.show(&tokens, |tokens| {
        if tokens.items.is_empty() {
            say!["There are no tokens."];
            return out::next("gate token create reviewer", "make one for a script");
        }
        let rows = tokens.items.iter().map(|token| {
            let state = token.revoked_at.map_or_else(|| green("active"), |_| red("revoked"));
            vec![
                dim(format!("{:.8}", token.id.to_string())),
                bold(&token.name),
                token.role.as_str().into(),
                state,
                dim(token.created_at),
            ]
        });
        out::print(&table("", rows));
    });
    Ok(())
}

fn revoke(context: &Context, name: &str) -> Result<()> {
    context.engine()?;
    let reviewer = context.reviewer(&[], &format!("Revoke token {name}?"))?;
    let tokens: Tokens = context.call_as(&reviewer, "token_list", json!({}))?;
    let is_named = |token: &&TokenView| {
        token.name == name || name.len() >= 4 && token.id.to_string().starts_with(name)
    };
    let active = tokens.items.iter().filter(|token| token.revoked_at.is_none());
    let id = match active.filter(is_named).collect::<Vec<_>>()[..] {
        [only] => only.id,
        [] => {
            return Err(
                Error::not_found("active token", name).hint("`gate token list` shows them.")
            );
        }
        _ => {
            return Err(Error::invalid("", format!("{name} names several tokens."))
                .hint("Give its id, from `gate token list`."));
        }
    };
    let revoked: TokenView =
        context.call_as(&reviewer, "token_revoke", json!({ "tokenId": id }))?;
    context
        .show(&revoked, |token| say![green("Revoked").bold(), " token ", bold(&token.name), "."]);
    Ok(())
}
