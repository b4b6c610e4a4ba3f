//! Replacing a file whole, seeing where its links lead, and reading JSON as people save it.

mod draft;
mod links;

pub use draft::{Draft, Mode};
use jsonc_parser::ParseOptions;
pub use links::{leads_out_of, without_dots};

/// JSON with comments and trailing commas, and none of the parser's other liberties.
pub const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};
