//! Reduces any character to the ASCII that a reader would take it for.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡ\0ʏᴢ";

pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}' | '\u{ffa0}')
}

/// Tag characters mirror ASCII. Screens do not draw them, and models read them.
pub(crate) fn untag(c: char) -> Option<u8> {
    matches!(c, '\u{e0000}'..='\u{e007f}').then_some(c as u8)
}

/// Emits nothing for an accent, and a space for whatever resembles no ASCII.
pub(crate) fn fold(c: char, mut emit: impl FnMut(u8)) {
    if let Some(byte) = untag(c) {
        return emit(byte);
    }
    decompose_compatible(c, |part| match part {
        _ if part.is_ascii() => emit(part as u8),
        _ if is_combining_mark(part) => {}
        'ß' | 'ẞ' => b"ss".iter().copied().for_each(&mut emit),
        'œ' | 'Œ' => b"oe".iter().copied().for_each(&mut emit),
        '‘' | '’' | 'ʼ' => emit(b'\''),
        '“' | '”' | '„' | '«' | '»' | '¡' | '¿' | '–' | '—' | '•' | '。' => emit(b','),
        _ => emit(look_alike(part).unwrap_or(b' ')),
    });
}

fn look_alike(c: char) -> Option<u8> {
    // Testing these scripts would cost time and find nothing.
    if matches!(c, '\u{590}'..='\u{109f}' | '\u{1100}'..='\u{11ff}' | '\u{3000}'..='\u{9fff}')
        || !c.is_alphabetic()
    {
        return None;
    }
    let prototype = |c: char| {
        let mut buffer = [0; 4];
        let like = unicode_security::skeleton(c.encode_utf8(&mut buffer)).next()?;
        // Unicode files every upright stroke under `l`, the capital I too.
        like.is_ascii_alphabetic().then_some(if like == 'l' && c.is_uppercase() { b'i' } else { like as u8 })
    };
    prototype(c).or_else(|| c.to_uppercase().next().and_then(prototype)).or_else(|| {
        SMALL_CAPITALS.chars().zip(b'a'..).find_map(|(small, plain)| (small == c).then_some(plain))
    })
}
