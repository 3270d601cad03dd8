# From the repository's root: docker build -f deploy/Dockerfile -t dogwood .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG VERSION=dev
# DuckDB and PostgreSQL's parser need cgo.
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=1 go build -trimpath -o /out/dogwood \
      -ldflags "-s -w -X github.com/dogwood-cli/dogwood/internal/cli.stamp=${VERSION}" ./cmd/dogwood \
    && mkdir /out/data

# The cc image adds the C++ library that DuckDB links to. It has no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/dogwood /usr/local/bin/dogwood
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /out/data /var/lib/dogwood
# The workspace can then be read-only.
ENV DOGWOOD_AUDIT_DIR=/var/lib/dogwood/audit DOGWOOD_STATE_FILE=/var/lib/dogwood/state.db
USER 65532:65532
WORKDIR /workspace
EXPOSE 8484
ENTRYPOINT ["/usr/local/bin/dogwood"]
CMD ["serve", "--format", "json"]
