mod common;

use common::seeded;
use idgen_core::ownership::Cause::{Cloned, Moved, Promoted};
use idgen_core::ownership::Event::{Claimed, Owned, Refused, Shared};
use idgen_core::ownership::Policy::{Auto, Refuse, Warn};
use idgen_core::ownership::{
    Event, Files, History, Lineage, Place, Policy, Record, Server, Standing, identify, owner_list,
};
use idgen_core::{Node, UnixMs};
use proptest::prelude::*;

/// The files with this number, on the host with this one.
fn server(files: u64, host: u64) -> Server {
    Server {
        fingerprint: files * 1000 + host,
        system: 7,
        timeline: 1,
        files: Files { inode: files, born: Some(files as i64 * 1000) },
        place: Some(Place { host: format!("db-{host}"), port: 5432, directory: "/data".into() }),
    }
}

fn on_timeline(timeline: u32, server: Server) -> Server {
    Server { timeline, ..server }
}

fn history<const N: usize>(records: [(Event, Server); N]) -> History {
    History(records.map(|(event, server)| Record { event, server }).into())
}

fn standing(history: &History, server: &Server) -> Standing {
    history.standing(server, |_| Lineage::Promoted)
}

/// Asks for an ID as a server does, and records what happens.
fn generate(history: &mut History, server: &Server, policy: Policy, primary_lives: bool) -> Event {
    let event = standing(history, server).outcome(policy, || primary_lives);
    if history.lacks(event, server) {
        history.0.push(Record { event, server: server.clone() });
    }
    event
}

#[test]
fn each_kind_of_server_has_its_outcome_under_each_policy() {
    let upgraded = Server { system: 8, ..server(2, 1) };
    // The columns are auto with the former primary gone, auto with it alive, warn and refuse.
    for (name, finder, outcomes) in [
        ("restarted", server(1, 1), [Owned; 4]),
        ("rewound and promoted", on_timeline(3, server(1, 1)), [Owned; 4]),
        ("upgraded", upgraded.clone(), [Owned; 4]),
        ("promoted", on_timeline(2, server(2, 2)), [Owned, Refused, Shared, Refused]),
        ("promoted snapshot", on_timeline(2, server(1, 2)), [Owned, Refused, Shared, Refused]),
        ("upgraded, promoted", on_timeline(2, upgraded), [Owned, Refused, Shared, Refused]),
        ("copied", server(2, 1), [Refused, Refused, Shared, Refused]),
        ("moved", server(1, 2), [Shared, Shared, Shared, Refused]),
    ] {
        let found = [(Auto, false), (Auto, true), (Warn, true), (Refuse, false)].map(
            |(policy, primary_lives)| {
                generate(&mut history([(Owned, server(1, 1))]), &finder, policy, primary_lives)
            },
        );
        assert_eq!(found, outcomes, "{name}");
    }
}

#[test]
fn a_restore_is_a_clone_even_in_place_or_under_a_new_system_identifier() {
    let history = history([(Owned, on_timeline(4, server(1, 1)))]);
    for (system, since) in [(7, 4), (8, 1)] {
        let restored = Server { system, ..on_timeline(5, server(1, 1)) };
        let standing = history.standing(&restored, |timeline| {
            assert_eq!(timeline, since);
            Lineage::Restored
        });
        assert_eq!(standing, Standing::Inherited(Cloned));
    }
}

#[test]
fn a_clone_does_not_take_its_originals_promotion_for_its_own() {
    let mut history = history([(Owned, server(1, 1))]);
    let (original, clone) = (on_timeline(3, server(1, 1)), on_timeline(3, server(2, 2)));
    assert_eq!(standing(&history, &clone), Standing::Inherited(Promoted));
    generate(&mut history, &original, Auto, false);
    assert_eq!(standing(&history, &clone), Standing::Inherited(Cloned));
}

#[test]
fn a_promotion_does_not_lift_a_refusal_from_before_it() {
    let promoted = on_timeline(2, server(3, 3));
    for (refused, cause) in [
        (server(2, 2), Cloned),
        (server(3, 3), Cloned),
        (promoted.clone(), Promoted),
        (server(1, 1), Promoted),
    ] {
        let history = history([(Owned, server(1, 1)), (Refused, refused)]);
        assert_eq!(standing(&history, &promoted), Standing::Inherited(cause));
    }
}

#[test]
fn a_takeover_is_remembered_until_a_claim() {
    let promoted = on_timeline(2, server(2, 2));
    let mut history = history([(Owned, server(1, 1))]);
    assert_eq!(generate(&mut history, &promoted, Auto, true), Refused);
    assert!(!history.was_taken_over_by(&promoted));
    assert_eq!(generate(&mut history, &promoted, Auto, false), Owned);
    assert!(history.was_taken_over_by(&promoted) && history.lacks(Claimed, &promoted));
    history.0.push(Record { event: Claimed, server: promoted.clone() });
    assert_eq!(generate(&mut history, &promoted, Auto, true), Owned);
    assert!(!history.was_taken_over_by(&promoted));
}

#[test]
fn a_moved_server_remembers_its_first_place_until_it_claims_or_returns() {
    let mut history = history([(Owned, server(1, 1))]);
    for host in [2, 3] {
        assert_eq!(generate(&mut history, &server(1, host), Auto, true), Shared);
        assert_eq!(
            standing(&history, &server(1, host)),
            Standing::Shared(Moved(server(1, 1).place))
        );
    }
    assert_eq!(standing(&history, &server(1, 1)), Standing::Own);
    history.0.push(Record { event: Claimed, server: server(1, 3) });
    assert_eq!(standing(&history, &server(1, 3)), Standing::Own);
    assert_eq!(standing(&history, &server(1, 4)), Standing::Inherited(Moved(server(1, 3).place)));
}

#[test]
fn a_clone_that_has_generated_goes_on_but_its_own_clone_does_not() {
    let mut history = history([(Owned, server(1, 1)), (Shared, server(2, 2))]);
    assert_eq!(generate(&mut history.clone(), &server(2, 2), Refuse, true), Refused);
    assert_eq!(generate(&mut history, &server(2, 2), Auto, true), Shared);
    assert_eq!(generate(&mut history, &server(2, 3), Auto, true), Shared);
    assert_eq!(generate(&mut history, &server(3, 3), Auto, true), Refused);
}

#[test]
fn a_claimed_number_goes_to_whichever_of_the_two_generates_next() {
    let (owner, claimant) = (server(1, 1), server(2, 2));
    for (first, second) in [(&owner, &claimant), (&claimant, &owner)] {
        let mut history = history([(Owned, owner.clone()), (Claimed, claimant.clone())]);
        assert_eq!(generate(&mut history, &server(3, 3), Refuse, true), Refused);
        assert_eq!(generate(&mut history, first, Refuse, true), Owned);
        assert_eq!(generate(&mut history, second, Refuse, true), Refused);
    }
}

#[test]
fn files_keep_their_identity_when_only_the_inode_changes() {
    let history = history([(Owned, server(1, 1))]);
    let with =
        |inode, born| Server { fingerprint: 9, files: Files { inode, born }, ..server(1, 1) };
    assert_eq!(standing(&history, &with(5, Some(1000))), Standing::Own);
    assert_eq!(standing(&history, &with(1, None)), Standing::Own);
    assert_eq!(standing(&history, &with(1, Some(2000))), Standing::Inherited(Cloned));
    assert_eq!(standing(&history, &with(5, None)), Standing::Inherited(Cloned));
}

#[test]
fn a_fingerprint_changes_with_each_fact_and_with_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let [file, copy] = ["file", "copy"].map(|name| folder.path().join(name));
    std::fs::write(&file, "15").unwrap();
    std::fs::copy(&file, &copy).unwrap();
    let of = |host, port, path: &str, file| identify(host, port, path.as_ref(), file).unwrap().0;
    let first = of("a", 1, "/d", &file);
    std::fs::write(&file, "16").unwrap();
    assert_eq!(of("a", 1, "/d", &file), first);
    for other in [
        of("b", 1, "/d", &file),
        of("a", 2, "/d", &file),
        of("a", 1, "/e", &file),
        of("a", 1, "/d", &copy),
    ] {
        assert_ne!(other, first);
    }
}

/// A list of owners of 0.2.0 in which the workers, from 0, have these fingerprints and states.
fn stored(claimant: u64, entries: &[(u64, u8)]) -> Vec<u8> {
    let mut bytes = claimant.to_le_bytes().to_vec();
    for (worker, (fingerprint, state)) in (0_i32..).zip(entries) {
        bytes.extend([1, worker].map(i32::to_le_bytes).concat());
        bytes.extend(fingerprint.to_le_bytes());
        bytes.push(*state);
    }
    bytes
}

#[test]
fn a_owner_list_of_0_2_0_keeps_its_meaning() {
    let (reader, other) = (server(5, 1), server(2, 2));
    let (own, its) = (reader.fingerprint, other.fingerprint);
    let mut bytes = stored(own, &[(own, 0), (own, 1), (its, 2), (its, 0x80)]);
    bytes.extend([0xff; 17]);
    let standings = |bytes: &[u8], last_id, finder: &Server| -> Vec<_> {
        let histories = owner_list::read(bytes, &reader, UnixMs(last_id));
        assert_eq!(histories[3].0, Node { dc: 1, worker: 3 });
        histories.iter().map(|(_, history)| standing(history, finder)).collect()
    };

    let (own, shared, cloned) =
        (Standing::Own, Standing::Shared(Cloned), Standing::Inherited(Cloned));
    let moved = Standing::Inherited(Moved(None));
    assert_eq!(standings(&bytes, 5, &reader), [own.clone(), shared, own.clone(), moved]);
    // The reader's files were made at 5 ms, so they cannot have generated at 4.
    assert_eq!(standings(&bytes, 4, &reader)[3], cloned);
    assert_eq!(standings(&bytes, 5, &other)[2..], [own.clone(), own.clone()]);
    assert_eq!(standings(&bytes, 5, &server(6, 1)), vec![cloned; 4]);
    assert!(owner_list::read(&bytes, &reader, UnixMs(5))[3].1.ends_with(Refused, &reader));

    owner_list::claim(&mut bytes, &reader);
    assert_eq!(standings(&bytes, 4, &reader), vec![own; 4]);
    assert_eq!(owner_list::read(&[], &reader, UnixMs(0)), []);
}

proptest! {
    #![proptest_config(seeded(300))]

    /// Each step restarts, moves, promotes or copies the server that holds the data.
    #[test]
    fn under_auto_only_a_copy_is_refused_and_a_repeated_call_records_nothing(
        steps in prop::collection::vec((0..4, any::<bool>()), 1..30),
    ) {
        let mut holder = server(1, 1);
        let mut history = history([(Owned, holder.clone())]);
        for (number, (step, claims)) in (2..).zip(steps) {
            holder = match step {
                0 => holder,
                1 => on_timeline(holder.timeline, server(holder.files.inode, number)),
                2 => on_timeline(holder.timeline + 1, server(number, number)),
                _ => on_timeline(holder.timeline, server(number, number)),
            };
            let event = generate(&mut history, &holder, Auto, false);
            prop_assert_eq!(event == Refused, step == 3);
            let before = history.clone();
            prop_assert_eq!(generate(&mut history, &holder, Auto, true), event);
            prop_assert_eq!(&history, &before);

            if (claims || event == Refused) && history.lacks(Claimed, &holder) {
                history.0.push(Record { event: Claimed, server: holder.clone() });
                prop_assert_eq!(standing(&history, &holder), Standing::Own);
            }
        }
    }
}
