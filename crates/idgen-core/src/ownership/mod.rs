//! Which server owns a node number, and what a server does that has inherited one.
//!
//! Each node number has a [`History`], which travels with the data to every standby and clone. A
//! server compares itself with the owner that it finds there, which gives its [`Standing`]. The
//! [`Policy`] turns that into the [`Event`] which happens next, and which is added to the history.

pub mod owner_list;
mod server;

pub use server::{Files, Place, Server, identify};

/// What a server did about a node number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// It generated under the number as its owner.
    Owned,
    /// It generated under a number that another server owns.
    Shared,
    /// It was declared the owner. Until it generates, the last server to do so may also go on.
    Claimed,
    /// It was refused the number.
    Refused,
}

impl Event {
    const ALL: [Self; 4] = [Self::Owned, Self::Shared, Self::Claimed, Self::Refused];

    /// The word that is stored for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Owned => "owned",
            Self::Shared => "shared",
            Self::Claimed => "claimed",
            Self::Refused => "refused",
        }
    }

    /// The event of this [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|event| event.name() == name)
    }
}

/// One entry of a [`History`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// What happened.
    pub event: Event,
    /// To whom.
    pub server: Server,
}

/// How a server came to its timeline from an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lineage {
    /// By promotions alone, of which the last was its own.
    Promoted,
    /// By a restore, or as a clone of the server that was promoted.
    Restored,
}

/// Why a server finds another's node number in its data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It was a standby.
    Promoted,
    /// It has the owner's files, which were in this place. A recreated container looks so, and so
    /// does a disk snapshot.
    Moved(Option<Place>),
    /// Its files were copied from the owner's.
    Cloned,
}

/// How a server stands to a node number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The number is its own, or nobody's.
    Own,
    /// The number is another's, and it has not generated under it.
    Inherited(Cause),
    /// The number is another's, and it has generated under it.
    Shared(Cause),
}

/// What a server does about an inherited node number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Decides by the [`Cause`].
    Auto,
    /// Generates.
    Warn,
    /// Refuses.
    Refuse,
}

impl Standing {
    /// What happens when the server is asked for an ID. It never is [`Event::Claimed`].
    pub fn outcome(
        &self,
        policy: Policy,
        former_primary_takes_writes: impl FnOnce() -> bool,
    ) -> Event {
        match (self, policy) {
            (Self::Own, _) => Event::Owned,
            (_, Policy::Refuse) => Event::Refused,
            (_, Policy::Warn) | (Self::Shared(_) | Self::Inherited(Cause::Moved(_)), _) => {
                Event::Shared
            }
            (Self::Inherited(Cause::Promoted), _) if !former_primary_takes_writes() => Event::Owned,
            _ => Event::Refused,
        }
    }
}

/// The records of one node number, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History(pub Vec<Record>);

impl History {
    fn last(&self, events: &[Event]) -> Option<&Record> {
        self.0.iter().rfind(|record| events.contains(&record.event))
    }

    /// The last record that is no refusal.
    fn current(&self) -> Option<&Record> {
        self.last(&[Event::Owned, Event::Shared, Event::Claimed])
    }

    /// How `server` stands to the number. `lineage` tells how it came from an earlier timeline.
    pub fn standing(&self, server: &Server, lineage: impl FnOnce(u32) -> Lineage) -> Standing {
        let Some(Record { event, server: holder }) = self.current() else { return Standing::Own };
        // pg_upgrade makes a new system, which starts on the first timeline.
        let is_upgraded = holder.system != server.system;
        let since = if is_upgraded { 1 } else { holder.timeline };
        let lineage = (server.timeline > since).then(|| lineage(since));
        let is = |record: Option<&Record>| record.is_some_and(|it| it.server.is(server));

        if lineage == Some(Lineage::Restored) {
            return Standing::Inherited(Cause::Cloned);
        }
        // Where each host has a number of its own, a claim on one must raise no alarm after a
        // failover to the other.
        if *event == Event::Claimed && is(self.last(&[Event::Owned, Event::Shared])) {
            return Standing::Own;
        }
        if !holder.is(server) && lineage.is_some() {
            // A promotion gives no server the number that was refused to its former primary.
            let mut refusals = self.0.iter().rev().take_while(|it| it.event == Event::Refused);
            let follows_clone =
                refusals.any(|it| it.server.timeline < server.timeline && !it.server.is(holder));
            let cause = if follows_clone { Cause::Cloned } else { Cause::Promoted };
            return Standing::Inherited(cause);
        }
        if is_upgraded {
            return Standing::Own;
        }
        if !holder.is(server) && !holder.files.are(server.files) {
            return Standing::Inherited(Cause::Cloned);
        }

        // These files were the last to use the number, here or in another place.
        let owner = self.last(&[Event::Owned, Event::Claimed]);
        if is(owner) {
            return Standing::Own;
        }
        let cause = match owner {
            Some(it) if it.server.files.are(server.files) => Cause::Moved(it.server.place.clone()),
            _ => Cause::Cloned,
        };
        if *event == Event::Shared { Standing::Shared(cause) } else { Standing::Inherited(cause) }
    }

    /// Whether the history lacks this event. The same event on a new timeline counts as lacking: a
    /// clone would otherwise take the server's promotion for its own.
    pub fn lacks(&self, event: Event, server: &Server) -> bool {
        let last = if event == Event::Refused { self.0.last() } else { self.current() };
        !last.is_some_and(|last| {
            let is_covered = (event, last.event) == (Event::Claimed, Event::Owned)
                && !self.was_taken_over_by(server);
            (last.event == event || is_covered) && last.server == *server
        })
    }

    /// Whether this server took the number over after its promotion, and has not claimed it.
    pub fn was_taken_over_by(&self, server: &Server) -> bool {
        let mut records = self.0.iter().rev().filter(|record| record.event != Event::Refused);
        records.next().zip(records.next()).is_some_and(|(last, before)| {
            let is_own = last.server.is(server) && last.server.timeline == server.timeline;
            let was_anothers =
                !before.server.is(server) && before.server.timeline < server.timeline;
            last.event == Event::Owned && is_own && was_anothers
        })
    }

    /// Whether the last thing that happened was this event, to this server.
    pub fn ends_with(&self, event: Event, server: &Server) -> bool {
        self.0.last().is_some_and(|last| last.event == event && last.server.is(server))
    }
}
