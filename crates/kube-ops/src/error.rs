use kube_client::{ObjectRef, Status};

use crate::listing::listing;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message says what went wrong, why, and what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Client(#[from] kube_client::Error),
    #[error(
        "{object} already exists and belongs to {owner}\n\nImport it, or set take_ownership = true to take it over. \
         If its resource was renamed, add a moved block instead."
    )]
    NotOurs {
        object: Box<ObjectRef>,
        owner: String,
    },
    #[error(
        "{object} would have to be deleted and created again, since {} cannot change, and it may hold data\n\n\
         Undo the change, or accept the loss by adding \"{}/{}\" to allow_recreate.",
        fields.join(", "), object.kind, object.name
    )]
    HoldsData {
        object: Box<ObjectRef>,
        fields: Vec<String>,
    },
    #[error(
        "{object} cannot be changed in place, since {change}. Its claims would not follow that change:\n{}\n\n\
         Undo the change, or move the data yourself and add \"{}/{}\" to allow_recreate. The claims then stay, \
         and pods may start on empty volumes.",
        listing(claims), object.kind, object.name
    )]
    ClaimTemplate {
        object: Box<ObjectRef>,
        change: String,
        claims: Vec<ObjectRef>,
    },
    #[error("{report}")]
    NotReady {
        object: Box<ObjectRef>,
        report: String,
        timed_out: bool,
    },
    #[error(
        "{object} is still being deleted: {obstacle}\n\nCheck the controller that should finish this, then try again. \
         Removing a finalizer by hand skips the clean-up that it stands for."
    )]
    Stuck {
        object: Box<ObjectRef>,
        obstacle: String,
    },
    #[error(
        "{0} does not exist\n\nA patch waits for its target, and never creates it. Check its name and \
         namespace, or raise timeout."
    )]
    NoTarget(Box<ObjectRef>),
    #[error(
        "other managers have set these fields of {target}\n\n{}\n\nRemove the fields from the patch, or set \
         force = true to take them.",
        conflicts.join("\n")
    )]
    FieldConflict {
        target: Box<ObjectRef>,
        conflicts: Vec<String>,
    },
    #[error(
        "another patch holds fields of {target} under the field manager {manager}, and it has either the same \
         fields as this one or the same field_manager\n\nIf both are meant to exist, give each a field_manager of its own."
    )]
    ManagerInUse {
        target: Box<ObjectRef>,
        manager: String,
    },
    #[error(
        "no manager named {manager} has applied fields to {target}\n\nThose that have are: {others}."
    )]
    NoSuchManager {
        target: Box<ObjectRef>,
        manager: String,
        others: String,
    },
    #[error(
        "{0}\n\nThe object is not valid without the patch's fields. Have their owner set them again, or \
         apply the patch with on_destroy = \"keep\" and then destroy it."
    )]
    RequiredFields(kube_client::Error),
    #[error("{}", list(.0))]
    Several(Vec<Error>),
}

impl Error {
    /// Combines `errors` into one, if there are any.
    pub fn combine(mut errors: Vec<Self>) -> Result<()> {
        // A failure to reach the cluster is the same for every object, so it is reported once.
        let is_general = |error: &Self| {
            error.is_cancelled() || error.is(kube_client::Error::is_connection_failure)
        };
        match errors.iter().position(is_general) {
            Some(general) => Err(errors.swap_remove(general)),
            None if errors.len() > 1 => Err(Self::Several(errors)),
            None => errors.pop().map_or(Ok(()), Err),
        }
    }

    /// The words that follow the name of what was being applied or destroyed, in a headline.
    pub fn summary(&self) -> &'static str {
        match self {
            Self::Client(error) => error.summary(),
            Self::Several(errors) => errors.first().map_or("failed", Self::summary),
            Self::NotReady { .. } => "did not become ready",
            Self::NotOurs { .. } => "needs an object that is not its own",
            Self::HoldsData { .. } | Self::ClaimTemplate { .. } => "would lose data",
            Self::Stuck { .. } => "cannot be deleted",
            Self::NoTarget(_) => "has no target",
            Self::FieldConflict { .. } | Self::ManagerInUse { .. } => {
                "conflicts with another manager"
            }
            Self::NoSuchManager { .. } => "cannot be imported",
            Self::RequiredFields(_) => "cannot let go of its fields",
        }
    }

    /// Whether this is a failed request that passes `test`, or consists only of such.
    pub fn is(&self, test: fn(&kube_client::Error) -> bool) -> bool {
        match self {
            Self::Client(error) => test(error),
            Self::Several(errors) => errors.iter().all(|error| error.is(test)),
            _ => false,
        }
    }

    /// The objects that were refused because they are someone else's.
    pub fn foreign_objects(&self) -> Vec<&ObjectRef> {
        match self {
            Self::NotOurs { object, .. } => vec![object],
            Self::Several(errors) => errors.iter().flat_map(Self::foreign_objects).collect(),
            _ => Vec::new(),
        }
    }

    pub fn status(&self) -> Option<&Status> {
        match self {
            Self::Client(error) => error.status(),
            _ => None,
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.is(kube_client::Error::is_cancelled)
    }

    pub fn is_timeout(&self) -> bool {
        match self {
            Self::Stuck { .. }
            | Self::NotReady {
                timed_out: true, ..
            } => true,
            Self::Several(errors) => errors.iter().all(Self::is_timeout),
            _ => self.is(kube_client::Error::is_timeout),
        }
    }

    /// Whether some object could not be read at all, so that the error says nothing about it.
    pub fn is_access_failure(&self) -> bool {
        match self {
            Self::Several(errors) => errors.iter().any(Self::is_access_failure),
            _ => self.is(kube_client::Error::is_access_failure),
        }
    }
}

fn list(errors: &[Error]) -> String {
    const SHOWN: usize = 10;
    let mut parts: Vec<_> = errors.iter().take(SHOWN).map(Error::to_string).collect();
    if errors.len() > SHOWN {
        parts.push(format!("There are {} more.", errors.len() - SHOWN));
    }
    parts.join("\n\n")
}
