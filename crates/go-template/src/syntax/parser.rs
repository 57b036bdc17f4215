//! Parses definitions and control structures.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use bstr::ByteSlice;

use super::cursor::Cursor;
use super::lexer::{Keyword, Kind, Token};
use super::pipeline::Scope;
use super::{Block, Call, Conditional, Origin, Range, Source, Statement, Tree};
use crate::go::quote::unquote;
use crate::limits::{self, Excess};
use crate::{Error, Functions, Result, Str};

/// The average share of a tree's memory that a token accounts for.
const BYTES_PER_TOKEN: usize = 48;

/// A file's trees by name, and roughly their size in bytes.
pub(crate) fn parse(
    origin: Origin,
    name: &str,
    text: &[u8],
    functions: &Functions,
) -> Result<(HashMap<Str, Arc<Tree>>, usize)> {
    if text.len() > limits::STRING_BYTES {
        return Err(Error::from(Excess::String).on_line(name, 1));
    }
    let source = Arc::new(Source {
        origin,
        name: name.to_owned(),
        text: text.into(),
    });
    let mut parser = Parser {
        source: &source,
        tokens: Cursor::new(&source),
        functions,
        trees: HashMap::new(),
        scope: Scope::default(),
        loops: 0,
        depth: 0,
    };
    parser.file()?;
    Ok((
        parser.trees,
        text.len() + parser.tokens.count * BYTES_PER_TOKEN,
    ))
}

pub(super) struct Parser<'a> {
    source: &'a Arc<Source>,
    pub(super) tokens: Cursor<'a>,
    pub(super) functions: &'a Functions,
    trees: HashMap<Str, Arc<Tree>>,
    pub(super) scope: Scope<'a>,
    /// How many `range` bodies enclose this point.
    loops: usize,
    depth: usize,
}

/// What ends a block.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Else,
    End,
}

enum Item {
    Statement(Statement),
    Ending(Ending),
}

impl Parser<'_> {
    fn file(&mut self) -> Result<()> {
        let mut body = Vec::new();
        while self.tokens.peek().kind != Kind::EndOfFile {
            if self.accept_define() {
                let name = self.template_name("define clause")?.1;
                self.tokens.expect(Kind::Close, "define clause")?;
                self.definition(name, "define clause")?;
                continue;
            }
            match self.item()? {
                Item::Statement(statement) => body.push(statement),
                Item::Ending(Ending::Else) => return Err(self.tokens.error("unexpected {{else}}")),
                Item::Ending(Ending::End) => return Err(self.tokens.error("unexpected {{end}}")),
            }
        }
        self.add_tree(self.source.name.as_str().into(), body.into())
    }

    fn accept_define(&mut self) -> bool {
        let first = self.tokens.next();
        let found = first.kind == Kind::Open && self.tokens.accept(Kind::Keyword(Keyword::Define));
        if !found {
            self.tokens.put_back(first);
        }
        found
    }

    /// The body of a `define` or `block`, which sees nothing of its surroundings.
    fn definition(&mut self, name: Str, context: &str) -> Result<()> {
        let outer = (mem::take(&mut self.scope), mem::take(&mut self.loops));
        let (body, ending) = self.block()?;
        if ending == Ending::Else {
            return Err(self
                .tokens
                .error(format!("unexpected {{{{else}}}} in {context}")));
        }
        (self.scope, self.loops) = outer;
        self.add_tree(name, body)
    }

    fn add_tree(&mut self, name: Str, body: Block) -> Result<()> {
        let is_blank = body.iter().all(
            |statement| matches!(statement, Statement::Text(span) if self.source[*span].trim().is_empty()),
        );
        if self.trees.get(&name).is_none_or(|earlier| earlier.is_blank) {
            let tree = Tree {
                name: name.clone(),
                source: Arc::clone(self.source),
                body,
                is_blank,
            };
            self.trees.insert(name, Arc::new(tree));
        } else if !is_blank {
            return Err(self.tokens.error(format!(
                "template: multiple definition of template {}",
                self.source.quote(&name)
            )));
        }
        Ok(())
    }

    /// Parses something that may hold its like.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::SYNTAX_DEPTH {
            return Err(self.tokens.locate(Excess::SyntaxDepth));
        }
        self.depth += 1;
        let parsed = limits::with_stack(|| parse(self));
        self.depth -= 1;
        parsed
    }

    pub(super) fn check_length(&self) -> Result<()> {
        if self.tokens.count > limits::SYNTAX_TOKENS {
            return Err(self.tokens.locate(Excess::SyntaxTokens));
        }
        Ok(())
    }

    fn block(&mut self) -> Result<(Block, Ending)> {
        self.nested(|parser| {
            let mut statements = Vec::new();
            while parser.tokens.peek_word().kind != Kind::EndOfFile {
                match parser.item()? {
                    Item::Statement(statement) => statements.push(statement),
                    Item::Ending(ending) => return Ok((statements.into(), ending)),
                }
            }
            Err(parser.tokens.error("unexpected EOF"))
        })
    }

    fn item(&mut self) -> Result<Item> {
        self.check_length()?;
        let token = self.tokens.next_word();
        match token.kind {
            Kind::Text => Ok(Item::Statement(Statement::Text(token.span))),
            Kind::Open => {
                self.tokens.action = Some(token.span.start());
                let item = self.action();
                self.tokens.action = None;
                item
            }
            _ => Err(self.tokens.unexpected(token, "input")),
        }
    }

    fn action(&mut self) -> Result<Item> {
        let token = self.tokens.next_word();
        let statement = match token.kind {
            Kind::Keyword(Keyword::Else) => {
                if !matches!(
                    self.tokens.peek_word().kind,
                    Kind::Keyword(Keyword::If | Keyword::With)
                ) {
                    self.tokens.expect(Kind::Close, "else")?;
                }
                return Ok(Item::Ending(Ending::Else));
            }
            Kind::Keyword(Keyword::End) => {
                self.tokens.expect(Kind::Close, "end")?;
                return Ok(Item::Ending(Ending::End));
            }
            Kind::Keyword(Keyword::If) => self.conditional(Keyword::If, "if"),
            Kind::Keyword(Keyword::With) => self.conditional(Keyword::With, "with"),
            Kind::Keyword(Keyword::Range) => self.range(),
            Kind::Keyword(Keyword::Break) => self.jump("{{break}}", Statement::Break),
            Kind::Keyword(Keyword::Continue) => self.jump("{{continue}}", Statement::Continue),
            Kind::Keyword(Keyword::Template) => self.call(),
            Kind::Keyword(Keyword::Block) => self.defining_call(),
            _ => {
                self.tokens.put_back(token);
                self.pipeline("command", Kind::Close).map(Statement::Action)
            }
        };
        statement.map(Item::Statement)
    }

    fn conditional(&mut self, keyword: Keyword, context: &str) -> Result<Statement> {
        let mark = self.scope.mark();
        let mut branches = Vec::new();
        let ending = loop {
            let condition = self.pipeline(context, Kind::Close)?;
            let (body, ending) = self.block()?;
            branches.push((condition, body));
            if ending == Ending::End || !self.tokens.accept(Kind::Keyword(keyword)) {
                break ending;
            }
        };
        let otherwise = self.otherwise(ending)?;
        self.scope.leave(mark);
        let sets_dot = keyword == Keyword::With;
        Ok(Statement::Conditional(Box::new(Conditional {
            sets_dot,
            branches,
            otherwise,
        })))
    }

    fn range(&mut self) -> Result<Statement> {
        let mark = self.scope.mark();
        let pipeline = self.pipeline("range", Kind::Close)?;
        self.loops += 1;
        let (body, ending) = self.block()?;
        self.loops -= 1;
        let otherwise = self.otherwise(ending)?;
        self.scope.leave(mark);
        Ok(Statement::Range(Box::new(Range {
            pipeline,
            body,
            otherwise,
        })))
    }

    fn otherwise(&mut self, ending: Ending) -> Result<Block> {
        if ending == Ending::End {
            return Ok(Block::default());
        }
        match self.block()? {
            (block, Ending::End) => Ok(block),
            (_, Ending::Else) => Err(self.tokens.error("expected end; found {{else}}")),
        }
    }

    fn jump(&mut self, context: &str, statement: Statement) -> Result<Statement> {
        self.tokens.expect(Kind::Close, context)?;
        if self.loops == 0 {
            return Err(self
                .tokens
                .error(format!("{context} outside {{{{range}}}}")));
        }
        Ok(statement)
    }

    fn call(&mut self) -> Result<Statement> {
        let (position, name) = self.template_name("template clause")?;
        let has_argument = !self.tokens.accept(Kind::Close);
        let argument = has_argument
            .then(|| self.pipeline("template clause", Kind::Close))
            .transpose()?;
        Ok(Statement::Call(Box::new(Call {
            position,
            name,
            argument,
        })))
    }

    fn defining_call(&mut self) -> Result<Statement> {
        let (position, name) = self.template_name("block clause")?;
        let argument = Some(self.pipeline("block clause", Kind::Close)?);
        self.definition(name.clone(), "block clause")?;
        Ok(Statement::Call(Box::new(Call {
            position,
            name,
            argument,
        })))
    }

    fn template_name(&mut self, context: &str) -> Result<(usize, Str)> {
        let token = self.tokens.expect(Kind::String, context)?;
        Ok((token.span.start(), self.string(token)?))
    }

    pub(super) fn string(&self, token: Token) -> Result<Str> {
        unquote(self.tokens.text(token)).ok_or_else(|| self.tokens.error("invalid syntax"))
    }
}
