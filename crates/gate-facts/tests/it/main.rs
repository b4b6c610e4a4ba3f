use gate_facts::*;

fn name(origin: Origin, path: &str) -> Name {
    Name { origin, path: path.into() }
}

fn symbol(kind: SymbolKind, name: &str, parent: Option<u32>) -> Symbol {
    Symbol {
        kind,
        name: name.into(),
        parent: parent.map(SymbolId),
        owner: None,
        visibility: Visibility::Public,
        bases: vec![],
        line: 3,
        span: Span { first_line: 2, last_line: 4, start_byte: 9, end_byte: 300 },
    }
}

fn sample() -> FileFacts {
    FileFacts {
        extractor: 7,
        language: Language::Python,
        coverage: Coverage::SyntaxErrors,
        package: Some("p".into()),
        symbols: vec![Symbol {
            owner: Some("O".into()),
            bases: vec![name(Origin::Outer, "B")],
            ..symbol(SymbolKind::Class, "A", None)
        }],
        imports: vec![Import {
            specifier: "m".into(),
            takes: Takes::Member("x".into()),
            local: Some("y".into()),
            visibility: Visibility::Private,
            within: None,
            line: 1,
        }],
        exports: vec![Export { name: "z".into(), value: name(Origin::Import(ImportId(0)), "y") }],
        uses: vec![Use {
            name: name(Origin::Symbol(SymbolId(0)), "A.f"),
            role: Role::Type,
            through_value: true,
            within: Some(SymbolId(0)),
            line: 4,
        }],
    }
}

const GOLDEN: &[u8] = b"\x01\x07\x03\x01\x01\x01p\
    \x01\x02\x01A\x00\x01\x01O\x02\x01\x00\x01B\x03\x02\x04\x09\xac\x02\
    \x01\x01m\x02\x01x\x01\x01y\x01\x00\x01\
    \x01\x01z\x02\x00\x01y\
    \x01\x01\x00\x03A.f\x02\x01\x01\x00\x04";

#[test]
fn format_1_is_frozen() {
    assert_eq!(sample().encode(), GOLDEN);
    assert_eq!(FileFacts::decode(GOLDEN), Ok(sample()));
}

#[test]
fn variants_keep_their_positions() {
    fn assert_in_order<T: serde::Serialize>(variants: &[T]) {
        for (position, variant) in (0..).zip(variants) {
            assert_eq!(postcard::to_stdvec(variant).unwrap()[0], position);
        }
    }
    use {Language::*, SymbolKind::*, Takes::*};
    assert_in_order(&[JavaScript, TypeScript, Tsx, Python, Rust, Go, Java, C, Cpp, CSharp, Ruby]);
    assert_in_order(&[
        Function, Method, Class, Struct, Interface, Enum, Variant, Type, Module, Variable,
        Constant, Field, Macro,
    ]);
    let member = Member(String::new());
    assert_in_order(&[Nothing, Itself, member, AllMembers, TopPackage, Submodule, Macros]);
    assert_in_order(&[Coverage::Complete, Coverage::SyntaxErrors, Coverage::OverLimit]);
    assert_in_order(&[Visibility::Local, Visibility::Private, Visibility::Public]);
    assert_in_order(&[Role::Value, Role::Call, Role::Type, Role::Macro]);
    let (symbol, import) = (Origin::Symbol(SymbolId(0)), Origin::Import(ImportId(0)));
    assert_in_order(&[Origin::Outer, symbol, import, Origin::Opaque]);
}

#[test]
fn other_bytes_are_refused() {
    assert_eq!(FileFacts::decode(&[2, 0]), Err(DecodeError::UnknownFormat(2)));
    assert_eq!(FileFacts::decode(&[GOLDEN, &[0]].concat()), Err(DecodeError::Damaged));
    for end in 0..GOLDEN.len() {
        assert_eq!(FileFacts::decode(&GOLDEN[..end]), Err(DecodeError::Damaged));
    }
    let mut own_parent = sample();
    own_parent.symbols[0].parent = Some(SymbolId(0));
    let mut dangling = sample();
    dangling.imports.clear();
    for facts in [own_parent, dangling] {
        assert_eq!(FileFacts::decode(&facts.encode()), Err(DecodeError::Damaged));
    }
}

#[test]
fn keys_tell_overloads_apart() {
    let method = symbol(SymbolKind::Method, "f", Some(0));
    let mut facts = sample();
    facts.symbols.extend([method.clone(), symbol(SymbolKind::Field, "f", Some(0)), method]);
    let keys = facts.symbol_keys();
    let keys: Vec<_> = keys.iter().map(|key| (key.qualified_name.as_str(), key.ordinal)).collect();
    assert_eq!(keys, [("O.A", 0), ("O.A.f", 0), ("O.A.f", 0), ("O.A.f", 1)]);
}
