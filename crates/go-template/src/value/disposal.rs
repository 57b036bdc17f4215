//! Frees what plain reference counting cannot: values nested too deep for the stack, and cycles.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use super::map::Contents;
use crate::{Map, Value};

const DROP_DEPTH: usize = 32;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static POSTPONED: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
    static SUSPECTS: RefCell<Vec<Weak<Contents>>> = const { RefCell::new(Vec::new()) };
}

/// Drops the contents of a map or list. What lies too deep is left to the outermost call.
pub(super) fn dispose(contents: impl Any) {
    let depth = DEPTH.get();
    if depth == DROP_DEPTH {
        return POSTPONED.with_borrow_mut(|postponed| postponed.push(Box::new(contents)));
    }
    DEPTH.set(depth + 1);
    drop(contents);
    while depth == 0
        && let Ok(Some(postponed)) = POSTPONED.try_with(|postponed| postponed.borrow_mut().pop())
    {
        drop(postponed);
    }
    DEPTH.set(depth);
}

/// Notes a map that was given a map or list after it was made. Every cycle has such a map.
pub(super) fn suspect(map: Weak<Contents>) {
    SUSPECTS.with_borrow_mut(|suspects| {
        if suspects.len() == suspects.capacity() {
            suspects.retain(|suspect| suspect.strong_count() > 0);
            suspects.reserve(suspects.len());
        }
        suspects.push(map);
    });
}

/// Empties the changed maps that lead to a cycle, so that their memory is freed.
pub(crate) fn break_cycles() {
    let mut search = CycleSearch::default();
    let mut guilty: Vec<_> = SUSPECTS.take().iter().filter_map(Weak::upgrade).collect();
    guilty.retain(|contents| {
        contents.acquit();
        search.leads_to_cycle(Map::sharing(Rc::clone(contents)).into())
    });
    for contents in guilty {
        contents.clear();
    }
}

/// A depth-first search on a stack of its own.
#[derive(Default)]
struct CycleSearch {
    /// By address. A container stays `true` from when it is entered until it is left unharmed.
    verdicts: HashMap<usize, bool>,
}

enum Task {
    Enter(Value),
    Leave(usize),
}

impl CycleSearch {
    fn leads_to_cycle(&mut self, root: Value) -> bool {
        let mut tasks = vec![Task::Enter(root)];
        while let Some(task) = tasks.pop() {
            let (address, container) = match task {
                Task::Leave(address) => {
                    self.verdicts.insert(address, false);
                    continue;
                }
                Task::Enter(Value::Map(map)) => (map.address(), Value::Map(map)),
                Task::Enter(Value::List(list)) => (list.address(), Value::List(list)),
                Task::Enter(_) => continue,
            };
            match self.verdicts.get(&address) {
                Some(true) => return true,
                Some(false) => continue,
                None => self.verdicts.insert(address, true),
            };
            tasks.push(Task::Leave(address));
            match container {
                Value::Map(map) => tasks.extend(map.values_made().into_iter().map(Task::Enter)),
                Value::List(list) => tasks.extend(list.values().map(Task::Enter)),
                _ => {}
            }
        }
        false
    }
}
