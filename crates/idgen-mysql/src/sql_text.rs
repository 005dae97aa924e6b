//! Just enough of SQL's syntax to find a word in a statement.

/// The words and signs of `sql`, in order. Quoted text or a quoted name is one token.
pub fn tokens(mut sql: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$@.".contains(byte);
    std::iter::from_fn(move || {
        sql = sql.trim_ascii_start();
        let length = match sql {
            [] => return None,
            [quote @ (b'\'' | b'"' | b'`'), rest @ ..] => 1 + quoted_length(*quote, rest),
            _ => sql.iter().take_while(|byte| is_in_word(byte) || !byte.is_ascii()).count().max(1),
        };
        sql.split_off(..length)
    })
}

/// The length of `rest` up to and including its closing quote.
fn quoted_length(quote: u8, rest: &[u8]) -> usize {
    let mut is_escaped = false;
    let end = rest.iter().position(|&byte| {
        let is_end = byte == quote && !is_escaped;
        is_escaped = byte == b'\\' && quote != b'`' && !is_escaped;
        is_end
    });
    end.map_or(rest.len(), |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_is_one_token_even_if_it_never_ends() {
        let found: Vec<_> = tokens(br"t.now - NOW ( 'a\' b') `c\` '(").collect();
        let expected = ["t.now", "-", "NOW", "(", r"'a\' b'", ")", r"`c\`", "'("];
        assert_eq!(found, expected.map(str::as_bytes));
    }
}
