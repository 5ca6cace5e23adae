//! Reads the package of a program that is launched from its source.

/// It is empty if the file declares none.
pub(crate) fn package(source: &str) -> String {
    // A script's first line is not Java.
    let mut rest = source.strip_prefix("#!").map_or(source, |rest| after(rest, "\n"));
    let mut code = String::new();
    while let Some(c) = rest.chars().next().filter(|&c| c != ';') {
        let (c, next) = match (rest.strip_prefix("//"), rest.strip_prefix("/*")) {
            (Some(comment), _) => (' ', after(comment, "\n")),
            (_, Some(comment)) => (' ', after(comment, "*/")),
            _ => (c, &rest[c.len_utf8()..]),
        };
        code.push(c);
        rest = next;
    }
    let mut words = code.split_whitespace();
    if words.next() == Some("package") { words.collect() } else { String::new() }
}

fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_, rest)| rest)
}

#[cfg(test)]
#[test]
fn only_the_first_statement_declares_the_package() {
    let script = "#!/usr/bin/java --source 17\n// package a;\r\n/*/ é; */package/**/com .\n shop;";
    assert_eq!(package(script), "com.shop");
    for source in ["", "/* package a;", "import a.B; package c;", "packaged x;"] {
        assert_eq!(package(source), "", "{source}");
    }
}
