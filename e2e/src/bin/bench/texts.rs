//! What people write, in several scripts and of many lengths.

use rand::seq::IndexedRandom;

/// None needs escaping in JSON or SQL.
pub const SENTENCES: [&str; 7] = [
    "My printer is on fire, and the invoice that I need is still inside it. ",
    "我的订单三天前就发货了，但是到现在还没有收到。",
    "สวัสดีครับ ผมเข้าสู่ระบบไม่ได้ตั้งแต่เมื่อวาน ",
    "Здравствуйте, с моей карты дважды списали оплату. ",
    "لم يصلني رمز التحقق حتى الآن، هل يمكن إعادة إرساله؟ ",
    "Größe 42 passt leider nicht, ich möchte die Schuhe zurückgeben. ",
    "Thanks, that worked 🎉👍 ",
];
/// In one of the sentences.
pub const COMMON_WORD: &str = "订单";
pub const ABSENT_WORD: &str = "xylophone";

/// Mostly a line or two, and now and then a page.
pub fn any() -> String {
    let random = &mut rand::rng();
    let sentence = SENTENCES.choose(random).unwrap_or(&SENTENCES[0]);
    sentence.repeat(*[1, 1, 1, 2, 2, 3, 8, 40].choose(random).unwrap_or(&1))
}
