//! Which recipes the extension has been sent. The browser reads 4 KB at a time, each on another
//! thread, so a run that can leave the text out starts sooner.

use wield_trust::Signed;

const SLOTS: usize = 32;

#[derive(Default)]
pub(super) struct Slots {
    sent: Vec<Signed>,
    next: usize,
}

impl Slots {
    /// With the recipe, if it has to be sent.
    pub fn place<'a>(&mut self, signed: &'a Signed) -> (usize, Option<&'a Signed>) {
        if let Some(slot) = self.sent.iter().position(|sent| sent == signed) {
            return (slot, None);
        }
        let slot = self.next;
        self.next = (slot + 1) % SLOTS;
        match self.sent.get_mut(slot) {
            Some(oldest) => oldest.clone_from(signed),
            None => self.sent.push(signed.clone()),
        }
        (slot, Some(signed))
    }
}
