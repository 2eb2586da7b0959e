"""The base class of the config's sections, and the value types that they share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from chirpsieve.config.parsing import parse_gps_time, parse_number


def _validate_increasing(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError("should be [low, high], with low below high")
    return bounds


# Not `type` statements, which would hide the constraints from the generated reference.
Number = Annotated[float, BeforeValidator(parse_number)]
Count = Annotated[int, BeforeValidator(parse_number)]
GpsTime = Annotated[float, Field(ge=1e8, lt=2**31), BeforeValidator(parse_gps_time)]
Positive = Annotated[Number, Field(gt=0)]
Range = Annotated[tuple[Number, Number], AfterValidator(_validate_increasing)]
PositiveRange = Annotated[tuple[Positive, Positive], AfterValidator(_validate_increasing)]


class Section(BaseModel):
    """A mapping in the config. Unknown keys and non-finite numbers are rejected."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_null_values(cls, values: Any) -> Any:
        """Treat a null key, such as a section whose lines are all comments, as unset."""
        if not isinstance(values, dict):
            return values
        return {
            key: value
            for key, value in values.items()
            if value is not None or key not in cls.model_fields
        }
