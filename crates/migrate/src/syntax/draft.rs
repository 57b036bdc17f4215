//! Writes a new block from the parts of an old one, laid out as `terraform fmt` would.
//!
//! Code passes around as strings whose later lines are indented relative to the first.

use hcl_edit::{expr::Expression, structure::Block};

use super::comments::Comments;
use super::indentation::{ends_in_heredoc, indentation_at, shift};
use super::{
    Edits, Member, Result, Span, Type, Value, Variables, find, label, members, refuse, span,
    traversals,
};

pub(crate) struct Draft<'a> {
    source: &'a str,
    edits: Edits,
    comments: Comments<'a>,
    variables: &'a Variables,
}

/// A line or more of a body, an object or a list.
pub(crate) struct Entry {
    /// An item of a list and a nested block have no key.
    pub(crate) key: String,
    pub(crate) code: String,
    /// What the entry stands for in the old block, whose comments it takes along.
    pub(crate) origin: Option<Span>,
    pub(crate) starts_paragraph: bool,
}

/// A part of a list: one element, or a list of its own.
pub(crate) enum Item {
    One(Entry),
    Several(Entry),
}

/// A `dynamic` block on its way to a `for` expression.
pub(crate) struct Repeated<'a> {
    head: String,
    pub(crate) content: Vec<Member<'a>>,
}

impl Repeated<'_> {
    pub(crate) fn list_of(&self, element: &str) -> String {
        format!("[{} : {element}]", self.head)
    }
}

impl Entry {
    pub(crate) fn new(key: impl Into<String>, code: impl Into<String>) -> Self {
        Self {
            key: key.into(),
            code: code.into(),
            origin: None,
            starts_paragraph: false,
        }
    }

    pub(crate) fn at(mut self, origin: &Span) -> Self {
        self.origin = Some(origin.clone());
        self
    }

    pub(crate) fn apart(mut self) -> Self {
        self.starts_paragraph = true;
        self
    }

    fn is_aligned(&self) -> bool {
        !self.key.is_empty() && (!self.code.contains('\n') || ends_in_heredoc(&self.code))
    }
}

impl<'a> Draft<'a> {
    /// What is copied from `block` has `edits` applied.
    pub(crate) fn new(
        source: &'a str,
        block: &Block,
        edits: &Edits,
        variables: &'a Variables,
    ) -> Self {
        Self {
            source,
            edits: edits.within(span(block)),
            comments: Comments::of(source, block),
            variables,
        }
    }

    pub(crate) fn type_of(&self, expression: &Expression) -> Type {
        self.variables.type_of(expression)
    }

    pub(crate) fn copy(&mut self, span: Span) -> String {
        self.comments.within(span.clone());
        let indentation = indentation_at(self.source, span.start);
        shift(&self.edits.apply(self.source, span), indentation, "")
    }

    pub(crate) fn code(&mut self, expression: &Expression) -> String {
        self.copy(span(expression))
    }

    /// The code of an expression, in a form that more code may follow on its line.
    pub(crate) fn argument(&mut self, expression: &Expression) -> String {
        let code = self.code(expression);
        if ends_in_heredoc(&code) {
            format!("({code}\n)")
        } else {
            code
        }
    }

    /// The code of an expression, in a form that an operator may stand beside.
    pub(crate) fn operand(&mut self, expression: &Expression) -> String {
        let code = self.argument(expression);
        if expression.is_conditional() || expression.is_binary_op() {
            format!("({code})")
        } else {
            code
        }
    }

    /// Later copies of what contains `expression` have `code` in its place.
    pub(crate) fn substitute(&mut self, expression: &Expression, code: &str) {
        let indentation = indentation_at(self.source, span(expression).start);
        self.edits
            .replace(span(expression), shift(code, "", indentation));
    }

    /// An attribute with its value as it is.
    pub(crate) fn renamed(&mut self, member: &Member, key: &str) -> Result<Entry> {
        Ok(Entry::new(key, self.code(member.expression()?)).at(&member.span))
    }

    /// An attribute or a block as it is.
    pub(crate) fn kept(&mut self, member: &Member) -> Entry {
        self.renamed(member, member.name)
            .unwrap_or_else(|_| Entry::new("", self.copy(member.span.clone())).at(&member.span))
    }

    /// An attribute as it is, or a block that occurs at most once as an attribute that holds an object.
    pub(crate) fn attribute(&mut self, member: &Member) -> Result<Entry> {
        let code = match member.value {
            Value::Expression(value) => self.code(value),
            Value::Block(block) => self.object(&members(&block.body), &member.span)?,
            Value::Dynamic(block) => {
                let repeated = self.repeat(block)?;
                format!(
                    "one({})",
                    repeated.list_of(&self.object(&repeated.content, &member.span)?)
                )
            }
        };
        Ok(Entry::new(member.name, code).at(&member.span))
    }

    pub(crate) fn object(&mut self, members: &[Member], origin: &Span) -> Result<String> {
        let entries: Result<Vec<_>> = members
            .iter()
            .map(|member| self.attribute(member))
            .collect();
        Ok(self.braces(&entries?, Some(origin)))
    }

    /// An object or a body. It ends with the comments within `origin` that no entry took along.
    pub(crate) fn braces(&mut self, entries: &[Entry], origin: Option<&Span>) -> String {
        let mut lines = self.lines(entries, "");
        lines.extend(
            origin
                .into_iter()
                .flat_map(|origin| self.comments.within(origin.clone())),
        );
        enclose('{', &lines, '}')
    }

    /// Starts to turn a `dynamic` block into a `for` expression. Later copies from its content use the loop's variables.
    pub(crate) fn repeat<'b>(&mut self, dynamic: &'b Block) -> Result<Repeated<'b>> {
        let settings = members(&dynamic.body);
        let (Some(collection), Some(content)) = (
            find(&settings, "for_each"),
            dynamic.body.get_blocks("content").next(),
        ) else {
            return refuse(
                &span(dynamic),
                "a `dynamic` block lacks `for_each` or `content`",
            );
        };
        let iterator = find(&settings, "iterator").and_then(Expression::as_variable);
        let name = iterator.map_or(label(dynamic, 0), |name| name.as_str());
        let (mut key, mut variables) = (format!("{name}_key"), name.to_owned());
        while self.source[span(content)].contains(&key) {
            key.push('_');
        }
        for found in traversals(content, &|root| root == name)
            .into_iter()
            .filter(|found| found.element_of.is_none())
        {
            let (replacement, end) = match found.steps.first() {
                Some(step) if step.is("value") => (name, step.span.end),
                Some(step) if step.is("key") => {
                    variables = format!("{key}, {name}");
                    (key.as_str(), step.span.end)
                }
                _ => {
                    return refuse(
                        &found.root_span,
                        format!("the iterator `{name}` is used as a whole"),
                    );
                }
            };
            self.edits
                .replace(found.root_span.start..end, replacement.to_owned());
        }
        Ok(Repeated {
            head: format!("for {variables} in {}", self.operand(collection)),
            content: members(&content.body),
        })
    }

    /// One list of all the items.
    pub(crate) fn list(&mut self, items: Vec<Item>) -> String {
        let mut parts = self.runs(items, |draft, elements| match elements {
            [only] if !draft.has_comments(only) => format!("[{}]", only.code),
            _ => enclose('[', &draft.lines(elements, ","), ']'),
        });
        match &mut parts[..] {
            [] => "[]".to_owned(),
            [only] if !self.has_comments(only) => std::mem::take(&mut only.code),
            _ => format!("concat{}", enclose('(', &self.lines(&parts, ","), ')')),
        }
    }

    /// One map of all the items, in which the last of each key counts.
    pub(crate) fn map(&mut self, items: Vec<Item>) -> String {
        let mut parts = self.runs(items, |draft, entries| draft.braces(entries, None));
        match &mut parts[..] {
            [only] if !self.has_comments(only) => std::mem::take(&mut only.code),
            _ => format!("merge{}", enclose('(', &self.lines(&parts, ","), ')')),
        }
    }

    /// Joins each run of single items into one part.
    fn runs(
        &mut self,
        items: Vec<Item>,
        join: impl Fn(&mut Self, &[Entry]) -> String,
    ) -> Vec<Entry> {
        let (mut parts, mut run) = (Vec::new(), Vec::new());
        for item in items.into_iter().map(Some).chain([None]) {
            if let Some(Item::One(entry)) = item {
                run.push(entry);
                continue;
            }
            if !run.is_empty() {
                parts.push(Entry::new("", join(self, &std::mem::take(&mut run))));
            }
            if let Some(Item::Several(entry)) = item {
                parts.push(entry);
            }
        }
        parts
    }

    fn has_comments(&self, entry: &Entry) -> bool {
        entry
            .origin
            .as_ref()
            .is_some_and(|origin| self.comments.adjoin(origin))
    }

    fn lines(&mut self, entries: &[Entry], separator: &str) -> Vec<String> {
        // Each paragraph is the lines that open it, and the entries whose `=` line up.
        let mut paragraphs: Vec<(Vec<String>, Vec<&Entry>)> = Vec::new();
        for entry in entries {
            let above = entry
                .origin
                .as_ref()
                .map(|origin| self.comments.above(origin.start));
            let (mut opening, follows_gap) = above.unwrap_or_default();
            if (entry.starts_paragraph || follows_gap && separator.is_empty())
                && !paragraphs.is_empty()
            {
                opening.insert(0, String::new());
            }
            match paragraphs.last_mut() {
                Some((_, aligned))
                    if opening.is_empty() && entry.is_aligned() && aligned[0].is_aligned() =>
                {
                    aligned.push(entry);
                }
                _ => paragraphs.push((opening, vec![entry])),
            }
        }
        let mut lines = Vec::new();
        for (opening, aligned) in paragraphs {
            lines.extend(opening);
            let width = aligned
                .iter()
                .map(|entry| entry.key.chars().count())
                .max()
                .unwrap_or_default();
            for Entry {
                key, code, origin, ..
            } in aligned
            {
                let line = if key.is_empty() {
                    format!("{code}{separator}")
                } else {
                    format!("{key:width$} = {code}")
                };
                match origin
                    .as_ref()
                    .and_then(|origin| self.comments.beside(origin.end))
                {
                    Some(comment) if ends_in_heredoc(code) => lines.extend([comment, line]),
                    Some(comment) => lines.push(format!("{line} {comment}")),
                    None => lines.push(line),
                }
            }
        }
        lines
    }
}

fn enclose(open: char, lines: &[String], close: char) -> String {
    if lines.is_empty() {
        return format!("{open}{close}");
    }
    format!(
        "{}\n{close}",
        shift(&format!("{open}\n{}", lines.join("\n")), "", "  ")
    )
}
