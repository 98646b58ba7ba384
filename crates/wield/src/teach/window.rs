//! The teaching window, as the stages of a lesson use it.

use wield_bridge::host::{Heard, Lesson};
use wield_recipe::{ErrorCode, Failure};

use super::messages::{Said, View};
use crate::service::Service;

pub struct Window<'a> {
    pub lesson: Lesson<'a>,
    pub service: Service,
    is_open: bool,
}

impl<'a> Window<'a> {
    pub fn new(lesson: Lesson<'a>, service: Service) -> Self {
        Self { lesson, service, is_open: false }
    }

    /// Fails if the extension refuses to open the window.
    pub async fn show(&mut self, view: &View<'_>) -> Result<(), Failure> {
        self.lesson.show(view);
        if !self.is_open {
            let Said::Opened = self.hear().await? else { return Err(out_of_turn()) };
            self.is_open = true;
        }
        Ok(())
    }

    /// It stays when the lesson has ended.
    pub fn show_last(&self, view: &View) {
        if self.is_open || self.lesson.is_from_popup() {
            self.lesson.show(view);
        }
    }

    pub async fn hear(&mut self) -> Result<Said, Failure> {
        match self.lesson.hear().await? {
            Heard::Message(message) => serde_json::from_value(message).map_err(|_| out_of_turn()),
            Heard::Capture(_) => Err(out_of_turn()),
        }
    }
}

pub fn out_of_turn() -> Failure {
    let message = "Wield's extension and its program do not understand each other, so no recipe \
                   was saved. The person runs `wield setup` and restarts the browser.";
    Failure::new(ErrorCode::BrowserNotConnected, message)
}
