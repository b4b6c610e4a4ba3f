//! `gate gc`.

use std::process::ExitCode;

use gate_app::ops::worktrees::Worktrees;
use gate_schema::Result;
use indicatif::HumanBytes;
use serde_json::json;

use crate::{
    context::Context,
    out::{self, bold, dim, green, say, table, yellow},
    report,
};

#[derive(clap::Args)]
pub struct Gc {
    /// Show the sizes, and free nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Free the build caches too, unless a run is active
    #[arg(long, conflicts_with = "dry_run")]
    caches: bool,
}

impl Gc {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let found: Worktrees = match self.dry_run {
            true => context.call_slowly("Measuring worktrees", "worktree_list", json!({})),
            false => context.call_slowly(
                "Freeing worktrees",
                "worktree_gc",
                json!({ "caches": self.caches }),
            ),
        }?;
        context.show(&found, |found| self.print(found));
        Ok(ExitCode::SUCCESS)
    }

    fn print(&self, found: &Worktrees) {
        let rows = found.items.iter().map(|item| {
            let fate = match &item.kept_because {
                Some(reason) => yellow(format!("kept: {reason}")),
                None => green(if self.dry_run { "can be freed" } else { "freed" }),
            };
            vec![
                bold(&item.node_key),
                dim(report::short(item.run_id)),
                HumanBytes(item.bytes).to_string().into(),
                fate,
            ]
        });
        out::print(&table("  ", rows));
        let free: u64 = found
            .items
            .iter()
            .filter(|item| item.kept_because.is_none())
            .map(|item| item.bytes)
            .sum();
        let (verb, bytes) =
            if self.dry_run { ("Would free", free) } else { ("Freed", found.freed_bytes) };
        say![
            green(verb).bold(),
            format!(
                " {}. Branches stay. Build caches hold {}.",
                HumanBytes(bytes),
                HumanBytes(found.cache_bytes)
            )
        ];
        if self.dry_run && free > 0 {
            out::next("gate gc", "free them");
        } else if found.cache_bytes > 0 && !self.caches {
            out::next("gate gc --caches", "free the caches too; the next builds start cold");
        }
    }
}
