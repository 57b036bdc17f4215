//! Watches whose events a proxy holds back.

use std::time::Duration;

use futures::StreamExt;
use kube_client::ObjectRef;
use testbed::{Fault, Moment, Namespace, Request, Spy};

use crate::fixture::{connect, settings};

#[tokio::test]
async fn a_change_is_seen_although_the_watch_stays_silent() {
    // With the shorter timeout, only the read at the deadline can see the change.
    for timeout in [Duration::from_mins(1), Duration::from_secs(1)] {
        let ns = Namespace::new("silent");
        let spy = Spy::on(&ns);
        let hold = || std::thread::sleep(Duration::from_mins(2));
        spy.always(Request::is_watch, Fault::call(Moment::After, hold));
        let object = ObjectRef::new("v1", "ConfigMap", Some(ns.name()), "late");
        let known = kube_client::LiveObject::new(ns.apply(object.skeleton())).unwrap();
        ns.delete("configmap", "late");

        let session = connect(settings(&spy.access())).with_timeout(timeout);
        let mut states = session.watch_object(&object, Some(&known));
        assert_eq!(states.next().await.unwrap().unwrap(), None);
        if timeout.as_secs() > 1 {
            assert!(session.remaining() > timeout / 2);
        } else {
            assert!(states.next().await.unwrap().unwrap_err().is_timeout());
        }
    }
}
