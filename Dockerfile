ARG PYTHON_IMAGE=python:3.11-slim

FROM ${PYTHON_IMAGE} AS build
WORKDIR /src
RUN python -m venv --without-pip /opt/grantkeeper
# The dependencies get a layer of their own, which a change to the code leaves cached.
# Each is a wheel, so the base needs no compiler.
COPY requirements.lock ./
RUN python -m pip --python /opt/grantkeeper/bin/python install --no-cache-dir --no-deps --only-binary=:all: --requirement requirements.lock
COPY . ./
RUN python -m pip --python /opt/grantkeeper/bin/python install --no-cache-dir --no-deps .
# The build fails here if the lock has fallen behind pyproject.toml.
RUN python -m pip --python /opt/grantkeeper/bin/python check
# The library's asyncio twin is a quarter of the environment, and is never imported.
RUN rm -r /opt/grantkeeper/lib/python3*/site-packages/kubernetes/aio

FROM ${PYTHON_IMAGE}
COPY --from=build /opt/grantkeeper /opt/grantkeeper
ENV PATH=/opt/grantkeeper/bin:$PATH HOME=/nonexistent PYTHONUNBUFFERED=1
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 9443
ENTRYPOINT ["grantkeeper"]
