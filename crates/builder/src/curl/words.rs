//! What the two shells share: how text outside quotes falls into words and commands.

pub(super) struct Command {
    pub line: usize,
    pub words: Vec<String>,
}

pub(super) struct Splitter<'a> {
    rest: &'a str,
    line: usize,
    word: Option<String>,
    commands: Vec<Command>,
    is_in_command: bool,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, word: None, commands: Vec::new(), is_in_command: false }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn take(&mut self) -> Option<char> {
        let sign = self.rest.chars().next()?;
        self.rest = &self.rest[sign.len_utf8()..];
        self.line += usize::from(sign == '\n');
        Some(sign)
    }

    pub fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        if self.rest.starts_with(wanted) { self.take() } else { None }
    }

    pub fn skip(&mut self, prefix: &str) -> bool {
        let is_there = self.rest.starts_with(prefix);
        prefix.chars().filter(|_| is_there).for_each(|_| _ = self.take());
        is_there
    }

    /// After a continuation sign. Pasting often leaves spaces behind it.
    pub fn skip_line_end(&mut self) -> bool {
        let after = self.rest.trim_start_matches([' ', '\t']);
        let is_at_end = after.is_empty() || after.starts_with('\n');
        if is_at_end {
            self.rest = after;
            self.take();
        }
        is_at_end
    }

    /// The word being read. Asking for it starts one, as empty quotes do.
    pub fn word(&mut self) -> &mut String {
        if !std::mem::replace(&mut self.is_in_command, true) {
            self.commands.push(Command { line: self.line, words: Vec::new() });
        }
        self.word.get_or_insert_default()
    }

    /// Takes a sign that stands outside quotes and means the same in both shells.
    pub fn unquoted(&mut self, sign: char) {
        let is_between = self.word.is_none();
        // In an address that was left unquoted, `&` and `;` are meant as part of it.
        let parts = is_between || self.rest.chars().next().is_none_or(char::is_whitespace);
        match sign {
            // PowerShell's continuation.
            '`' if self.skip_line_end() => self.end_word(),
            // A line of options goes on even if its continuation sign was lost.
            '\n' if self.rest.trim_start_matches([' ', '\t']).starts_with('-') => self.end_word(),
            '\n' => self.end_command(),
            '&' | ';'
                if parts || self.rest.starts_with(['&']) || self.rest.starts_with("curl ") =>
            {
                self.end_command();
            }
            '#' | '|' | '>' if is_between || sign == '|' && parts => {
                while self.take_if(|sign| sign != '\n').is_some() {}
            }
            _ if sign.is_whitespace() => self.end_word(),
            _ => self.word().push(sign),
        }
    }

    pub fn finish(mut self) -> Vec<Command> {
        self.end_word();
        self.commands
    }

    fn end_word(&mut self) {
        if let (Some(word), Some(command)) = (self.word.take(), self.commands.last_mut()) {
            command.words.push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        self.is_in_command = false;
    }
}

pub(super) fn unclosed(line: usize) -> String {
    format!("has a quote in line {line} that is never closed. Copy the whole command again.")
}
