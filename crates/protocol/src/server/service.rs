//! The gRPC service: unpacks each request, and packs the answer.

use std::sync::Arc;

use anyhow::Context;
use bytes::Bytes;
use futures::stream;
use tonic::{Request, Response, Status};

use super::session::Session;
use crate::calls::{Encoded, Listed};
use crate::provider::Provider;
use crate::resource::Moved;
use crate::wire::messages::{
    ApplyRequest, ApplyResponse, ConfigureRequest, Diagnostic, Diagnostics, Empty, FunctionRequest,
    FunctionResponse, FunctionsResponse, GenerateRequest, IdentitySchemasResponse, ImportRequest,
    ImportResponse, ImportedResource, ListEvent, ListRequest, MoveRequest, MoveResponse,
    OpenResponse, PlanRequest, PlanResponse, ReadDataRequest, ReadRequest, ReadResponse,
    SchemaResponse, StateResponse, UpgradeRequest, ValidateListRequest, ValidateProviderRequest,
    ValidateProviderResponse, ValidateRequest, provider_server,
};
use crate::wire::{NULL, function_error, identity_in, msgpack};

type Answer<T> = Result<Response<T>, Status>;

pub(super) struct Service<P>(pub(super) Arc<Session<P>>);

#[tonic::async_trait]
impl<P: Provider> provider_server::Provider for Service<P> {
    type ListResourceStream = stream::Iter<std::vec::IntoIter<Result<ListEvent, Status>>>;

    async fn get_provider_schema(&self, _: Request<Empty>) -> Answer<SchemaResponse> {
        let (schemas, diagnostics) = self
            .0
            .run("GetProviderSchema", |session, _| async move {
                session.schemas()
            })
            .await;
        Ok(Response::new(SchemaResponse {
            diagnostics,
            ..schemas.unwrap_or_default()
        }))
    }

    async fn validate_provider_config(
        &self,
        request: Request<ValidateProviderRequest>,
    ) -> Answer<ValidateProviderResponse> {
        let config = msgpack(request.into_inner().config);
        let running = self
            .0
            .run("ValidateProviderConfig", |_, report| async move {
                Session::<P>::validate_settings(&config, &report)
            });
        Ok(Response::new(ValidateProviderResponse {
            diagnostics: running.await.1,
        }))
    }

    async fn configure_provider(&self, request: Request<ConfigureRequest>) -> Answer<Diagnostics> {
        let config = msgpack(request.into_inner().config);
        let running = self
            .0
            .run("ConfigureProvider", |session, report| async move {
                session.configure(&config, &report)
            });
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn validate_resource_config(
        &self,
        request: Request<ValidateRequest>,
    ) -> Answer<Diagnostics> {
        let request = request.into_inner();
        let write_only = request
            .client_capabilities
            .is_some_and(|client| client.write_only_attributes_allowed);
        let running = self.0.run(
            "ValidateResourceConfig",
            move |session, report| async move {
                session.resource(&request.type_name)?.validate(
                    &msgpack(request.config),
                    write_only,
                    &report,
                )
            },
        );
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<ValidateRequest>,
    ) -> Answer<Diagnostics> {
        let request = request.into_inner();
        let running = self
            .0
            .run("ValidateDataResourceConfig", |session, report| async move {
                session
                    .data_source(&request.type_name)?
                    .validate(&msgpack(request.config), &report)
            });
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<UpgradeRequest>,
    ) -> Answer<StateResponse> {
        let request = request.into_inner();
        let running = self.0.run("UpgradeResourceState", |session, _| async move {
            session.anticipate();
            let json = request.raw_state.unwrap_or_default().json;
            session
                .resource(&request.type_name)?
                .upgrade(request.version, &json)
        });
        Ok(public_state(running.await))
    }

    async fn move_resource_state(&self, request: Request<MoveRequest>) -> Answer<MoveResponse> {
        let request = request.into_inner();
        let running = self
            .0
            .run("MoveResourceState", |session, report| async move {
                let json = request.source_state.unwrap_or_default().json;
                let source = Moved {
                    provider: request.source_provider_address,
                    type_name: request.source_type_name,
                    version: request.source_schema_version,
                    state: serde_json::from_slice(&json)
                        .context("Cannot read the state that is being moved")?,
                };
                session
                    .resource(&request.target_type_name)?
                    .move_from(&source, &report)
            });
        let (moved, diagnostics) = running.await;
        let moved = moved.unwrap_or(Encoded::ABSENT);
        Ok(Response::new(MoveResponse {
            target_state: Some(moved.state.into()),
            target_private: moved.private,
            target_identity: moved.identity.map(Into::into),
            diagnostics,
        }))
    }

    async fn import_resource_state(
        &self,
        request: Request<ImportRequest>,
    ) -> Answer<ImportResponse> {
        let ImportRequest {
            type_name,
            id,
            identity,
        } = request.into_inner();
        let running = self
            .0
            .run("ImportResourceState", |session, report| async move {
                let id = match identity_in(identity) {
                    Some(identity) => session.list(&type_name)?.import_id(&identity, &report)?,
                    None => id,
                };
                let imported = session
                    .resource(&type_name)?
                    .import(&session.call(report)?, &id)
                    .await?;
                Ok(vec![ImportedResource {
                    type_name,
                    state: Some(imported.state.into()),
                    private: imported.private,
                    identity: imported.identity.map(Into::into),
                }])
            });
        let (imported, diagnostics) = running.await;
        Ok(Response::new(ImportResponse {
            imported_resources: imported.unwrap_or_default(),
            diagnostics,
        }))
    }

    async fn read_resource(&self, request: Request<ReadRequest>) -> Answer<ReadResponse> {
        let ReadRequest {
            type_name,
            current_state,
            private,
            current_identity,
        } = request.into_inner();
        let prior = Encoded {
            state: msgpack(current_state),
            private,
            identity: identity_in(current_identity),
        };
        let unchanged = prior.clone();
        let running = self.0.run("ReadResource", |session, report| async move {
            session
                .resource(&type_name)?
                .read(&session.call(report)?, &prior)
                .await
        });
        let (refreshed, diagnostics) = running.await;
        let refreshed = refreshed.unwrap_or(unchanged);
        Ok(Response::new(ReadResponse {
            new_state: Some(refreshed.state.into()),
            private: refreshed.private,
            new_identity: refreshed.identity.map(Into::into),
            diagnostics,
        }))
    }

    async fn plan_resource_change(&self, request: Request<PlanRequest>) -> Answer<PlanResponse> {
        let PlanRequest {
            type_name,
            prior_state,
            config,
            prior_private,
            prior_identity,
        } = request.into_inner();
        let prior = Encoded {
            state: msgpack(prior_state),
            private: prior_private,
            identity: identity_in(prior_identity),
        };
        let running = self
            .0
            .run("PlanResourceChange", |session, report| async move {
                session
                    .resource(&type_name)?
                    .plan(&session.call(report)?, &prior, &msgpack(config))
                    .await
            });
        let (planned, diagnostics) = running.await;
        let (planned, replacing_paths) = planned.unwrap_or((Encoded::ABSENT, Vec::new()));
        Ok(Response::new(PlanResponse {
            planned_state: Some(planned.state.into()),
            requires_replace: replacing_paths.into_iter().map(Into::into).collect(),
            planned_private: planned.private,
            planned_identity: planned.identity.map(Into::into),
            diagnostics,
        }))
    }

    async fn apply_resource_change(&self, request: Request<ApplyRequest>) -> Answer<ApplyResponse> {
        let ApplyRequest {
            type_name,
            prior_state,
            planned_state,
            config,
            planned_private,
            planned_identity,
        } = request.into_inner();
        // These outlive the call. As slices they would keep the whole request in memory, which holds the resource three times.
        let copy = |slice: Bytes| Bytes::copy_from_slice(&slice);
        let prior = Encoded {
            state: copy(msgpack(prior_state)),
            private: copy(planned_private),
            identity: identity_in(planned_identity).map(copy),
        };
        let unchanged = prior.clone();
        let running = self
            .0
            .run("ApplyResourceChange", |session, report| async move {
                let (planned, config) = (msgpack(planned_state), msgpack(config));
                session
                    .resource(&type_name)?
                    .apply(&session.call(report)?, &prior, planned, config)
                    .await
            });
        let (applied, diagnostics) = running.await;
        let applied = applied.unwrap_or(unchanged);
        Ok(Response::new(ApplyResponse {
            new_state: Some(applied.state.into()),
            private: applied.private,
            new_identity: applied.identity.map(Into::into),
            diagnostics,
        }))
    }

    async fn read_data_source(&self, request: Request<ReadDataRequest>) -> Answer<StateResponse> {
        let ReadDataRequest { type_name, config } = request.into_inner();
        let running = self.0.run("ReadDataSource", |session, report| async move {
            session
                .data_source(&type_name)?
                .read(&session.call(report)?, &msgpack(config))
                .await
        });
        Ok(public_state(running.await))
    }

    async fn generate_resource_config(
        &self,
        request: Request<GenerateRequest>,
    ) -> Answer<StateResponse> {
        let GenerateRequest { type_name, state } = request.into_inner();
        let running = self
            .0
            .run("GenerateResourceConfig", |session, report| async move {
                session
                    .resource(&type_name)?
                    .generate_config(&msgpack(state), &report)
            });
        Ok(public_state(running.await))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<Empty>,
    ) -> Answer<IdentitySchemasResponse> {
        Ok(Response::new(IdentitySchemasResponse {
            identity_schemas: self.0.identity_schemas(),
        }))
    }

    async fn validate_list_resource_config(
        &self,
        request: Request<ValidateListRequest>,
    ) -> Answer<Diagnostics> {
        let ValidateListRequest { type_name, config } = request.into_inner();
        let running = self
            .0
            .run("ValidateListResourceConfig", |session, report| async move {
                session
                    .list(&type_name)?
                    .validate(&msgpack(config), &report)
            });
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn list_resource(
        &self,
        request: Request<ListRequest>,
    ) -> Answer<Self::ListResourceStream> {
        let request = request.into_inner();
        let running = self.0.run("ListResource", |session, report| async move {
            let (call, config) = (session.call(report)?, msgpack(request.config));
            let limit = request.limit.try_into().unwrap_or(usize::MAX);
            session
                .list(&request.type_name)?
                .list(&call, &config, limit, request.include_resource_object)
                .await
        });
        let (found, diagnostics) = running.await;
        let events = list_events(found.unwrap_or_default(), diagnostics);
        Ok(Response::new(stream::iter(
            events.into_iter().map(Ok).collect::<Vec<_>>(),
        )))
    }

    async fn validate_ephemeral_resource_config(
        &self,
        request: Request<ValidateRequest>,
    ) -> Answer<Diagnostics> {
        let request = request.into_inner();
        let running = self.0.run(
            "ValidateEphemeralResourceConfig",
            |session, report| async move {
                session
                    .ephemeral_resource(&request.type_name)?
                    .validate(&msgpack(request.config), &report)
            },
        );
        Ok(Response::new(Diagnostics {
            diagnostics: running.await.1,
        }))
    }

    async fn open_ephemeral_resource(
        &self,
        request: Request<ReadDataRequest>,
    ) -> Answer<OpenResponse> {
        let ReadDataRequest { type_name, config } = request.into_inner();
        let running = self
            .0
            .run("OpenEphemeralResource", |session, report| async move {
                let (calls, config) = (session.ephemeral_resource(&type_name)?, msgpack(config));
                let call = session.call(report)?;
                // The apply opens it again, when the provider's settings are known.
                if call.provider().can_refresh() {
                    calls.read(&call, &config).await
                } else {
                    calls.unknown(&config, &call)
                }
            });
        let (result, diagnostics) = running.await;
        Ok(Response::new(OpenResponse {
            result: Some(result.unwrap_or(NULL).into()),
            diagnostics,
        }))
    }

    async fn close_ephemeral_resource(&self, _: Request<Empty>) -> Answer<Diagnostics> {
        Ok(Response::new(Diagnostics::default()))
    }

    async fn get_functions(&self, _: Request<Empty>) -> Answer<FunctionsResponse> {
        Ok(Response::new(FunctionsResponse {
            functions: self.0.signatures(),
        }))
    }

    async fn call_function(&self, request: Request<FunctionRequest>) -> Answer<FunctionResponse> {
        let FunctionRequest { name, arguments } = request.into_inner();
        let arguments: Vec<_> = arguments.into_iter().map(|value| value.msgpack).collect();
        let running = self.0.run("CallFunction", |session, _| async move {
            Ok(session.function(&name)?.call(&arguments))
        });
        let (outcome, diagnostics) = running.await;
        let outcome = outcome.unwrap_or_else(|| {
            let failure = diagnostics.into_iter().next().unwrap_or_default();
            Err(function_error(&failure.summary, &failure.detail))
        });
        Ok(Response::new(FunctionResponse {
            error: outcome.as_ref().err().cloned(),
            result: outcome.ok().map(Into::into),
        }))
    }

    async fn stop_provider(&self, _: Request<Empty>) -> Answer<Empty> {
        self.0.lifetime.stopping.cancel();
        Ok(Response::new(Empty {}))
    }
}

fn public_state((state, diagnostics): (Option<Bytes>, Vec<Diagnostic>)) -> Response<StateResponse> {
    Response::new(StateResponse {
        state: Some(state.unwrap_or(NULL).into()),
        diagnostics,
    })
}

/// Terraform stops reading once it has as many results as it asked for, so the diagnostics go with the first.
fn list_events(found: Vec<Listed>, diagnostics: Vec<Diagnostic>) -> Vec<ListEvent> {
    let event = |listed: Listed| ListEvent {
        identity: Some(listed.identity.into()),
        display_name: listed.name,
        resource_object: listed.state.map(Into::into),
        diagnostics: Vec::new(),
    };
    let mut events: Vec<_> = found.into_iter().map(event).collect();
    match events.first_mut() {
        Some(first) => first.diagnostics = diagnostics,
        None if diagnostics.is_empty() => {}
        None => events.push(ListEvent {
            diagnostics,
            ..ListEvent::default()
        }),
    }
    events
}
